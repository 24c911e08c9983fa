import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sectionOf } from "../../../server/src/check/report/findings-page";
import { buildReport } from "../../../server/src/check/report/report";
import type { LiveObjectResult } from "../../../server/src/check/report/result";
import { githubAnnotations, sarifLog } from "../../../server/src/cli/formats/ci-formats";
import { exitCodeOf } from "../../../server/src/cli/formats/closing";
import { findingsText } from "../../../server/src/cli/formats/text-report";
import { fieldPath } from "../../../server/src/fields/path";
import { finding } from "../../../server/src/findings/finding";
import { RULES } from "../../../server/src/findings/registry";
import { overlaySource } from "../../../server/src/sources/kustomize/overlay";
import { DISK } from "../../../server/src/system/files";

const PAGE = readFileSync("docs/findings.md", "utf8");

test("the manual lists every code with its severity, and has a section for each", () => {
  const listed = Array.from(PAGE.matchAll(/^- \*\*(\w+):\*\* (.*)/gm)).flatMap(([, level, links]) =>
    Array.from(links.matchAll(/\[`([\w-]+)`\]\(#\1\)/g), ([, code]) => [code, level]),
  );
  const ofRules = Object.entries(RULES).map(([code, { severity }]) => [code, severity]);
  expect(listed.toSorted()).toEqual([...ofRules, ["unchecked", "information"], ["refused", "error"]].sort());
  for (const [code] of listed) expect(sectionOf(PAGE, code), code).toMatch(/^[^*].+\*\*Example.+\*\*What to do/s);
});

test("a finding on a live object that has no file reaches every format, with no position", () => {
  const identity = { apiVersion: "apps/v1", kind: "Deployment", namespace: "shop", name: "web" };
  const advice = { lead: "Run", remedy: { verb: "retire", object: identity, manager: "old", into: "ci" } } as const;
  const found = { ...finding("removal", fieldPath("spec", "paused"), ["spec", "paused"], "It goes.", ["old"]), advice };
  const [origin, source] = [{ context: "prod", namespace: "shop" }, overlaySource(DISK, "/prod")];
  const results: LiveObjectResult[] = [
    { identity, applier: undefined, verdict: "update", findings: [found], source, origin },
  ];
  const scope = { cwd: "/", context: "prod" };
  const message = "It goes. Run: fieldwise retire deployment/web old --into ci -n shop --context prod";

  const report = buildReport(results, origin, scope);
  expect(report.objects[0].findings).toEqual([
    { code: "removal", severity: "warning", path: ".spec.paused", managers: ["old"], message },
  ]);
  expect(findingsText(results, scope)).toEqual([
    "warning [removal] Deployment/web in shop: .spec.paused",
    `  ${message}`,
    "",
  ]);
  expect(githubAnnotations(report)).toEqual([`::warning title=Fieldwise removal%3A Deployment/web (prod)::${message}`]);
  expect((sarifLog(report, "1", PAGE) as any).runs[0].results[0].locations).toEqual([
    { logicalLocations: [{ name: "Deployment/web", kind: "resource" }] },
  ]);
  const exitWith = (...failOn: string[]) => exitCodeOf(results, { unchecked: [], gate: { accept: [], failOn } } as any);
  expect([exitWith(), exitWith("removal")]).toEqual([0, 1]);
});
