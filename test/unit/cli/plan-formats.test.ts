import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { codeQualityReport, githubAnnotations } from "../../../server/src/cli/formats/ci-formats";
import { markdownSummary } from "../../../server/src/cli/formats/markdown";
import { planText } from "../../../server/src/cli/formats/plan-text";

function object(name: string, rest: object = {}): any {
  const identity = { apiVersion: "v1", kind: "ConfigMap", namespace: "shop", name };
  return {
    ...identity,
    manager: "ci",
    verdict: "update",
    source: "app",
    context: "prod",
    changes: [],
    findings: [],
    ...rest,
  };
}
const change = (old: unknown, now: unknown, rest = {}) => ({
  path: ".data.a",
  action: "change",
  old,
  new: now,
  managers: [],
  ...rest,
});
const found = (code: string, severity: string, rest = {}) => ({
  code,
  severity,
  path: "",
  managers: [],
  message: code,
  ...rest,
});
const reportOf = (...objects: any[]): any => ({ version: 1, context: "prod", objects, unchecked: [] });
const markdownOf = (report: any) => markdownSummary(report, 1, "plan").join("\n");

const HOSTILE =
  "</code></summary></details><img src=x> ``` \n```\n````\n::error::forged\n# [a](https://example.com) @all --> \x1b[2J\u202e";
const hostile = {
  ...reportOf(
    object(HOSTILE, {
      source: HOSTILE,
      context: HOSTILE,
      hook: HOSTILE,
      changes: [
        change(`${HOSTILE}\nold`, `${HOSTILE}\nnew`, { path: HOSTILE, file: HOSTILE, managers: [HOSTILE] }),
        change("a", HOSTILE.replaceAll("\n", " ")),
      ],
      findings: [found("conflict", "error", { message: HOSTILE })],
    }),
  ),
  context: HOSTILE,
  notes: [HOSTILE],
};

test("names and values stay text in a comment", () => {
  const parser = new MarkdownIt({ html: true, linkify: true });
  // Like GitHub, it then makes a link only of an address with a scheme.
  parser.linkify.set({ fuzzyLink: false }).add("//", null);
  const html = parser.render(markdownOf(hostile));
  const tags = new Set(Array.from(html.matchAll(/<(\w+)/g), ([, tag]) => tag));
  expect([...tags].sort().join(" ")).toBe("code details h3 li p pre strong summary table tbody td th thead tr ul");
  expect([html.match(/<pre>/g)?.length, html.match(/<\/details>/g)?.length]).toEqual([1, 1]);
  expect(html.replace(/<pre>[^]*<\/pre>/, "")).not.toContain("@all");
  expect(html.trimEnd().split("\n").at(-1)).toMatch(/^<!-- fieldwise plan [^ >]+ -->$/);
});

test("names and values stay text in a log", () => {
  const lines = [...planText(hostile, ""), ...markdownOf(hostile).split("\n")];
  // eslint-disable-next-line no-control-regex -- none of these may get through
  expect(lines.filter((line) => /[\x1b\u202e\n]|^\s*::/.test(line))).toEqual([]);
  expect(
    githubAnnotations(hostile)
      .join("\n")
      .match(/^\s*::/gm),
  ).toHaveLength(1);
});

test("a comment fits GitHub's limit, keeps what destroys, and counts what it leaves out", () => {
  const long = (word: string) => `${word.repeat(300)}\n`.repeat(30);
  const findings = [found("removal", "warning", { message: "語".repeat(5000) })];
  const many = Array.from({ length: 3000 }, (_, index) =>
    object(`map-${index}`, { changes: [change(long("a"), long("b"))], findings }),
  );
  const text = markdownOf(reportOf(...many, object("last", { source: "other", verdict: "delete" })));
  expect(Buffer.byteLength(text)).toBeLessThan(65_536);
  expect(text).toMatch(/```diff\n- Delete ConfigMap\/last/);
  const [, left] = /leaves out (\d+) objects and \d+ lines of changes/.exec(text)!;
  expect(Number(left) + text.match(/^! Update/gm)!.length).toBe(3000);
  expect(Number(/has (\d+) more findings/.exec(text)![1]) + text.match(/^\| removal/gm)!.length).toBe(3000);
});

test("annotations come with errors first, and an old finding is only a notice", () => {
  const findings = [
    found("survives", "information"),
    found("removal", "warning"),
    found("invalid", "error", { new: false }),
    found("overwrite", "warning"),
    found("data-loss", "error"),
  ];
  expect(githubAnnotations(reportOf(object("a", { findings }))).map((line) => line.replace(/ .*::/, " "))).toEqual([
    "::error data-loss",
    "::warning overwrite",
    "::warning removal",
    "::notice invalid",
    "::notice survives",
  ]);
});

test("Code Quality has an issue for each finding and each gap, each with a fingerprint of its own", () => {
  const unreadable = object("", { kind: null, findings: [found("invalid", "error")] });
  const report = { ...reportOf(unreadable, unreadable), unchecked: [{ what: "a chart", reason: "", cause: "build" }] };
  const issues: any[] = codeQualityReport(report, () => "app.yaml");
  expect(issues.map(({ check_name }) => check_name)).toEqual([
    "fieldwise/invalid",
    "fieldwise/invalid",
    "fieldwise/unchecked",
  ]);
  expect(new Set(issues.map(({ fingerprint }) => fingerprint)).size).toBe(3);
});
