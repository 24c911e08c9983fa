import { expect, test } from "vitest";
import { parse } from "yaml";
import { markLines } from "../../../server/src/sources/helm/trace/template-marks";

test("only lines that can carry a comment are marked", () => {
  const template = [
    "a: {{ .Values.a }}",
    "b: |",
    "  inside: text",
    "{{- if .Values.c }}",
    "c: {{ .Values.c -}}",
    "d: {{ toYaml .Values.d | nindent 2 }}",
    "{{/*",
    "e: in a comment",
    "*/}}",
    "f:",
    "  - item",
  ];
  const marked = markLines(template.join("\n"), 3).split("\n");
  expect(
    marked.flatMap((line, index) =>
      line === `${template[index]} #fieldwise-line-3-${index + 1}` ? [template[index]] : [],
    ),
  ).toEqual(["a: {{ .Values.a }}", "f:", "  - item"]);
});

test.each([
  ["a block in a list", "args:\n  - |\n    echo a: b\n    - c\n  - next\nlast: 1", [1, 5, 6]],
  ["a block under the key of an item", "- run: >-\n    echo a: b\n  name: x\n- last: 1", [3, 4]],
  ["a wrapped text", 'a: some words\n  and more\nb:\n  - "some words\n    and: more"\nlast: 1', [3, 6]],
])("the marks leave %s as it is", (_name, template, lines) => {
  const marked = markLines(template, 0);
  expect(parse(marked)).toEqual(parse(template));
  expect(Array.from(marked.matchAll(/line-0-(\d+)/g), ([, line]) => Number(line))).toEqual(lines);
});
