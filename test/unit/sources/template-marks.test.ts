import { expect, test } from "vitest";
import { markLines } from "../../../server/src/sources/helm/template-marks";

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
