import { describe, expect, test } from "vitest";
import type { Admission } from "../../../server/src/check/admission";
import { analyze } from "../../../server/src/check/analyze";
import { canonicalQuantity } from "../../../server/src/fields/quantity";
import { isSchedule } from "../../../server/src/predict/validation/kinds/schedule";
import { checkFindings } from "../../support/check-findings";
import { analysisOf, customSchema, history, writtenFixes } from "../../support/in-memory";
import { deployment } from "../../support/objects";
import { briefly } from "../../support/sandbox";

const CONTAINER = '.spec.template.spec.containers[name="web"]';
const live = history([
  ["ci", deployment({ container: { resources: { requests: { cpu: "1" }, limits: { cpu: "2" } } } })],
]);

const manifest = (selector: string, label: string, container: string) => `
  spec:
    replicas: 2
    selector:
      matchLabels:
        ${selector}
    template:
      metadata:
        labels:
          ${label}
      spec:
        containers:
          - name: web
            image: example.com/web:1
            ${container}`;
const RESOURCES = 'resources: {requests: {cpu: "1"}, limits: {cpu: "2"}}';

describe("a refusal stands on the line that causes it", () => {
  test.each([
    ["a changed selector", manifest("app: shop\n  #     ^^^^^^^^^ invalid", "app: shop", RESOURCES)],
    ["a label that the selector misses", manifest("app: web", "app: shop\n  #       ^^^^^^^^^ invalid", RESOURCES)],
    [
      "a limit that falls below the request",
      manifest(
        "app: web",
        "app: web",
        'resources: {requests: {cpu: "1"}, limits: {cpu: 500m}}\n  #' + " ".repeat(52) + "^^^^^^^^^ invalid",
      ),
    ],
  ])("%s", (_name, text) => checkFindings({ live }, text));
});

test.each([
  ["a changed label", "app: shop", "app: shop", "use-live"],
  ["an added label", "{app: web, tier: a}", "{app: web, tier: a}", "remove"],
  ["a label that was taken out", "{}", "app: web", "add"],
])("the fix of a selector takes back %s", (_name, selector, label, kind) => {
  const head = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}";
  const analysis = analysisOf(head + manifest(selector, label, RESOURCES).replace(/^ {2}/gm, ""), { live });
  const immutable = analysis.findings.find(({ message }) => message.includes("immutable"))!;
  expect(immutable.message).toContain("The only other way is to delete the Deployment and create it again.");
  expect(writtenFixes(analysis, immutable).map((fix) => [fix.kind, fix.fixed.findings])).toEqual([[kind, []]]);
});

describe("what is not certain is no refusal", () => {
  const judged = (container: object, request: object = {}, admission?: Partial<Admission>) => {
    const first = analysisOf(deployment({ container }));
    const facts = {
      ...first.request.facts!,
      admission: admission && { minor: 34, mutators: [], failure: undefined, ...admission },
    };
    return analyze({ ...first.request, facts, ...request }).findings.map(briefly);
  };
  const NAME = { env: [{ name: "1st" }] };
  const POLICY = { imagePullPolicy: "Sometimes" };
  const webhook = (operation: string, objectSelector = {}) => ({
    mutators: [{ name: "a webhook", rules: [{ operations: [operation] }], namespaceSelector: {}, objectSelector }],
  });
  const pointer = ["spec", "template", "spec", "containers", 0, "imagePullPolicy"];

  test.each<[string, string[], string | undefined]>([
    ["a rule of this release", judged(NAME, {}, { minor: 29 }), "invalid"],
    ["a rule of another release", judged(NAME, {}, { minor: 34 }), undefined],
    ["a release that could not be read", judged(NAME, {}, { minor: undefined }), "unknown"],
    ["a webhook for creations", judged(POLICY, {}, webhook("CREATE")), "unknown"],
    ["a webhook for updates only", judged(POLICY, {}, webhook("UPDATE")), "invalid"],
    ["a webhook for other labels", judged(POLICY, {}, webhook("*", { matchLabels: { a: "b" } })), "invalid"],
    ["webhooks that could not be listed", judged(POLICY, {}, { failure: "The server failed." }), "unknown"],
    ["a variable", judged({ imagePullPolicy: "${POLICY}" }), "unknown"],
    ["an opaque value", judged(POLICY, { uncertainties: [{ pointer, why: "", isSecret: true }] }), undefined],
  ])("%s", (_name, findings, code) => {
    expect(findings).toEqual(code ? [expect.stringContaining(`${code} ${CONTAINER}`)] : []);
  });
});

describe("a custom resource", () => {
  const widget = (spec: object) => ({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "web" }, spec });
  const check = (specSchema: object, spec: object, before?: object) => {
    const schema = customSchema({ spec: { type: "object", ...specSchema } });
    return analysisOf(widget(spec), { schema, live: before && history([["ci", widget(before)]], schema) });
  };
  const ruled = (rule: string, more = {}) => ({ "x-kubernetes-validations": [{ rule, ...more }] });
  const text = (more: object) => ({ properties: { a: { type: "string", ...more }, b: { type: "string" } } });

  test("has a rule that cannot be evaluated reported only if its value changes", () => {
    const schema = text(ruled("self.noSuchFunction()"));
    expect(check(schema, { a: "1", b: "2" }, { a: "1", b: "1" }).verdict).toBe("update");
    expect(check(schema, { a: "2", b: "1" }, { a: "1", b: "1" }).findings.map(briefly)).toEqual(["unknown .spec.a"]);
  });

  test("has a transition rule of the whole spec stand on the field that breaks it, with a fix", () => {
    const analysis = check({ ...text({}), ...ruled("self.b == oldSelf.b") }, { a: "2", b: "2" }, { a: "1", b: "1" });
    expect(analysis.findings.map(briefly)).toEqual(["invalid .spec.b"]);
    expect(writtenFixes(analysis, analysis.findings[0]).map(({ value, fixed }) => [value, fixed.verdict])).toEqual([
      ["1", "update"],
    ]);
  });

  test("has a rule with an optional oldSelf run for a new object too", () => {
    const schema = text(ruled("oldSelf.hasValue() || self == 'new'", { optionalOldSelf: true }));
    const verdicts = [
      check(schema, { a: "new" }),
      check(schema, { a: "old" }),
      check(schema, { a: "old" }, { a: "new" }),
    ];
    expect(verdicts.map(({ verdict }) => verdict)).toEqual(["create", "invalid", "update"]);
  });

  // Each of these would run for years without its bound.
  test.each([
    ["a pattern that backtracks", text({ pattern: "^(a+)+$" }), { a: `${"a".repeat(200)}!` }, "invalid"],
    ["the same in a rule", text(ruled("self.matches('^(a+)+$')")), { a: `${"a".repeat(200)}!` }, "invalid"],
    [
      "nested loops",
      text(ruled(`${"self.split('').all(x, ".repeat(8)}true${")".repeat(8)}`)),
      { a: "a".repeat(200) },
      "unknown",
    ],
    ["a list that doubles", text(ruled(`[[self]]${".map(x, x + x)".repeat(60)}.size() > 0`)), { a: "a" }, "unknown"],
  ])("is answered in spite of %s", (_name, schema, spec, verdict) => {
    expect(check(schema, spec).verdict).toBe(verdict);
  });
});

test.each([
  ["1000m", "1"],
  [0.5, "500m"],
  ["0.5Gi", "512Mi"],
  ["1024Mi", "1Gi"],
  ["1073741824", "1073741824"],
  ["2000", "2k"],
  ["12e3", "12e3"],
  ["0Gi", "0"],
])("the server spells the quantity %s as %s", (written, stored) => {
  expect(canonicalQuantity(written)).toBe(stored);
});

test("a schedule is read as the server reads it", () => {
  const valid = ["*/5 * * * *", "0 0 1,15 JAN-jun ?", "@every 90m", "5/10 * * * sun"];
  const invalid = ["* * * *", "60 * * * *", "* * * * 7", "*/0 * * * *", "0 0 L * *", "@often", "5-1 * * * *"];
  expect([...valid, ...invalid].filter(isSchedule)).toEqual(valid);
});
