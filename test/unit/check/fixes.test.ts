import { describe, expect, test } from "vitest";
import { fixAll, needsRelease } from "../../../server/src/check/fixes/fixes";
import {
  afterFix,
  analysisOf,
  customSchema,
  history,
  partial,
  withContainer,
  writtenFixes,
  type Setting,
} from "../../support/in-memory";

const HEAD = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n";

function fixesOf(text: string, setting: Setting) {
  const analysis = analysisOf(text, setting);
  const fixes = writtenFixes(analysis, analysis.findings[0]);
  const texts = Object.fromEntries(
    fixes.map(({ kind, fixed }) => [kind, fixed.request.object.document.text.replace(HEAD, "")]),
  );
  return { analysis, texts, preferred: fixes.filter(({ preferred }) => preferred).map(({ kind }) => kind) };
}

describe("the text that a fix leaves", () => {
  const live = history([
    [
      "other",
      {
        ...withContainer({ image: "web:hotfix", args: ["--x"], workingDir: "a\nb\n" }),
        metadata: { name: "web", labels: { on: "yes" } },
      },
    ],
    ["hpa", partial({ replicas: 10 })],
  ]);
  const inContainer = (lines: string) =>
    `spec:\n  template:\n    spec:\n      containers:\n${lines.replace(/^(?=.)/gm, "      ")}`;

  test.each([
    [
      "its own comment goes, the others stay",
      "spec:\n  # above\n  replicas: 2 # beside\n  # below\n  paused: true\n",
      "spec:\n  # above\n  # below\n  paused: true\n",
      "spec:\n  # above\n  replicas: 10 # beside\n  # below\n  paused: true\n",
    ],
    ["an emptied parent goes", "spec:\n  replicas: 2\n# end\n", "# end\n", "spec:\n  replicas: 10\n# end\n"],
    [
      "flow style stays",
      "spec: { paused: true, replicas: 2 }\n",
      "spec: { paused: true }\n",
      "spec: { paused: true, replicas: 10 }\n",
    ],
    [
      "CRLF stays, also without a last line break",
      "spec:\r\n  paused: true\r\n  replicas: 2",
      "spec:\r\n  paused: true",
      "spec:\r\n  paused: true\r\n  replicas: 10",
    ],
    [
      "the dash of an item stays, and so do quotes",
      inContainer("- image: 'web:1' # old\n  name: web\n"),
      inContainer("- name: web\n"),
      inContainer("- image: 'web:hotfix' # old\n  name: web\n"),
    ],
    [
      "a block list stays one",
      inContainer("- name: web\n  args: # flags\n  - --a\n  - --b\n"),
      inContainer("- name: web\n"),
      inContainer("- name: web\n  args: # flags\n  - --x\n"),
    ],
    [
      "a block of text stays one",
      inContainer("- name: web\n  workingDir: |\n      old\n"),
      inContainer("- name: web\n"),
      inContainer("- name: web\n  workingDir: |\n      a\n      b\n"),
    ],
  ])("%s", (_name, before, removed, usingLive) => {
    expect(fixesOf(HEAD + before, { live }).texts).toEqual({ remove: removed, "use-live": usingLive });
  });

  test("a word that kubectl would take for a boolean gets quotes", () => {
    expect(
      fixesOf('apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n  labels:\n    "on": maybe\n', { live })
        .texts["use-live"],
    ).toContain('"on": "yes"');
  });

  test("a shared anchor, a merged key and a repeated key are left alone", () => {
    expect(fixesOf(`${HEAD}spec:\n  replicas: &n 2\n  minReadySeconds: *n\n`, { live }).texts).toEqual({});
    expect(fixesOf(`${HEAD}spec:\n  <<: {replicas: 2}\n  paused: true\n`, { live }).texts).toEqual({});
    expect(
      Object.keys(fixesOf(`${HEAD}spec:\n  replicas: 1\n  replicas: 2\n  paused: true\n`, { live }).texts),
    ).toEqual(["use-live"]);
  });

  test("a Secret's value is never written", () => {
    const schema = customSchema({ data: { type: "object", additionalProperties: { type: "string" } } });
    const secret = (a: string) =>
      JSON.stringify({ apiVersion: "v1", kind: "Secret", metadata: { name: "web" }, data: { a } });
    expect(
      Object.keys(fixesOf(secret("eA=="), { schema, live: history([["other", secret("eQ==")]], schema) }).texts),
    ).toEqual(["remove"]);
  });
});

describe("the preferred fix", () => {
  const TEXT = `${HEAD}spec:\n  replicas: 2\n  paused: true\n`;
  const scaledBy = (owner: string, applied = partial({ replicas: 2, paused: true })) =>
    history([
      ["ci", applied],
      [owner, partial({ replicas: 10 })],
    ]);

  test.each([
    ["kube-controller-manager:Update:scale", ["remove"]],
    ["cert-manager-cainjector:Update", ["remove"]],
    ["kubectl:Update:scale", ["use-live"]],
    ["kubectl-edit:Update", ["use-live"]],
    ["another-pipeline", []],
  ])("against %s is %j", (owner, preferred) => {
    expect(fixesOf(TEXT, { live: scaledBy(owner) }).preferred).toEqual(preferred);
  });

  test("is none whose result has a removal", () => {
    expect(
      fixesOf(TEXT, {
        live: scaledBy("kubectl-edit:Update", partial({ replicas: 2, paused: true, minReadySeconds: 5 })),
      }).preferred,
    ).toEqual([]);
  });

  test("is never a bare removal that would reset the replicas", () => {
    const { analysis, texts } = fixesOf(TEXT, {
      live: history([["ci", TEXT]]),
      autoscalers: ["HorizontalPodAutoscaler/web"],
    });
    expect([texts, needsRelease(analysis, analysis.findings[0])]).toEqual([{}, true]);
  });
});

test("one fix mends all conflicts with one manager, and no others", () => {
  const live = history([
    ["a", partial({ replicas: 1, minReadySeconds: 1 })],
    ["b", partial({ revisionHistoryLimit: 1 })],
  ]);
  const analysis = analysisOf(partial({ replicas: 2, revisionHistoryLimit: 2, minReadySeconds: 2 }), { live });
  const fixed = afterFix(analysis, fixAll(analysis, "a", "remove")!)!;
  expect(fixed.request.object.value.spec).toEqual({ revisionHistoryLimit: 2 });
});

test.each([
  ["the keys after a dash", "- image: a\n  workingDir: a\n  name: web\n  tty: true\n", "- name: web\n  tty: true\n"],
  ["the last members of a flow map", "- {name: web, image: a, workingDir: a}\n", "- {name: web}\n"],
  ["the last lines, with no line break after them", "- name: web\n  image: a\n  workingDir: a", "- name: web"],
  ["all that a map holds", "- name: web\n  resources:\n    limits: {cpu: 1, memory: 1}\n", "- name: web\n"],
])("one fix removes neighbours: %s", (_name, before, after) => {
  const theirs = { image: "b", workingDir: "b", resources: { limits: { cpu: 2, memory: 2 } } };
  const textOf = (lines: string) =>
    `${HEAD}spec:\n  template:\n    spec:\n      containers:\n${lines.replace(/^(?=.)/gm, "      ")}`;
  const analysis = analysisOf(textOf(before), { live: history([["other", withContainer(theirs)]]) });
  expect(afterFix(analysis, fixAll(analysis, "other", "remove")!)!.request.object.document.text).toBe(textOf(after));
});
