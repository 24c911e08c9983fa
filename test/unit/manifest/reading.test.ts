import { expect, test } from "vitest";
import { readManifest } from "../../../server/src/manifest/manifest-file";
import { markOf, nearestNode } from "../../../server/src/manifest/source-node";
import { objectIn } from "../../support/in-memory";

const HEAD = "apiVersion: v1\nkind: Thing\nmetadata: {name: a}\n";

test.each([
  ["a manifest", HEAD, "manifest"],
  ["a manifest with {{ in a string, half-typed", `${HEAD}data:\n  rule: |\n    {{ $labels.x }}\n  b: [`, "manifest"],
  ["a stray {{ among real objects", `${HEAD}---\n${HEAD}spec: {{ x }}`, "manifest"],
  ["a template", `{{- if .Values.on }}\n${HEAD}{{- end }}`, "template"],
  [
    "a kustomization",
    "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: {name: a}",
    "kustomization",
  ],
  ["a kubeconfig", "apiVersion: v1\nkind: Config\nusers: []", "other"],
  ["other YAML, broken", "services: [", "broken"],
  ["comments only", "# a\n---\n", "empty"],
])("%s is told apart", (_name, text, role) => {
  expect(readManifest(text).role).toBe(role);
});

test.each([
  [`# comment\n${HEAD}`.replaceAll("\n", "\r"), "end in CR alone"],
  [`\`\`\`yaml\n${HEAD}\`\`\`\n`, "Markdown fence"],
  [`${HEAD}a:\u00a01\nb: 2\n`, "no-break space"],
  [`${HEAD}a:\n\tb: 1\n`, "tabs for indentation"],
])("pasted or oddly saved text names its cause: %#", (text, cause) => {
  expect(() => objectIn(text)).toThrow(cause);
});

test("an edit reparses only its own document", () => {
  const first = readManifest(`${HEAD}---\n${HEAD}a: 1\n`);
  const second = readManifest(`${HEAD}b: 1\n---\n${HEAD}a: 1\n`, first);
  expect(second.entries[1].entry).toBe(first.entries[1].entry);
  expect(second.entries[1].offset).toBe(first.entries[1].offset + 5);
});

test("positions stay right after text that continues without indentation", () => {
  const { node, document } = objectIn(`${HEAD}spec:\n  a: "one\ntwo"\n  b: [1,\n2]\n  c: last # comment\n`);
  const marked = (...pointer: (string | number)[]) => {
    const { start, end } = markOf(nearestNode(node, pointer), document.text);
    return document.text.slice(start, end);
  };
  expect([marked("spec", "b", 1), marked("spec", "c"), marked("spec")]).toEqual(["2", "c: last", "spec"]);
});

test("a fieldwise comment counts, but not inside a string, and a misspelled one is an error", () => {
  expect(
    objectIn(`# fieldwise: manager=ci namespace=shop\n${HEAD}a: |\n  # fieldwise: manager=other\n`).directives,
  ).toEqual({ manager: "ci", namespace: "shop" });
  expect(() => objectIn(`# fieldwise: namespce=shop\n${HEAD}`)).toThrow("takes only manager=NAME");
});
