import { expect, test } from "vitest";
import { labelsOf } from "../../../server/src/fields/field-labels";
import type { Path } from "../../../server/src/fields/path";
import { showChange, showValue } from "../../../server/src/base/wording";

/** `[web]` stands for the list item with that name. */
const pathOf = (...names: string[]): Path =>
  names.map((name) =>
    name.startsWith("[") ? { kind: "key", fields: { name: name.slice(1, -1) } } : { kind: "field", name },
  );

test.each([
  [["image"], [["spec", "containers", "[web]", "image"]]],
  [["LOG"], [["env", "[LOG]", "value"]]],
  [["name (app.kubernetes.io)"], [["metadata", "labels", "app.kubernetes.io/name"]]],
  [
    ["cpu (limits)", "cpu (requests)"],
    [
      ["resources", "limits", "cpu"],
      ["resources", "requests", "cpu"],
    ],
  ],
  [
    ["image (web)", "image (proxy)"],
    [
      ["containers", "[web]", "image"],
      ["containers", "[proxy]", "image"],
    ],
  ],
  [
    ["app", "app (spec.template)"],
    [
      ["metadata", "labels", "app"],
      ["spec", "template", "metadata", "labels", "app"],
    ],
  ],
  [
    ["replicas", "replicas"],
    [
      ["spec", "replicas"],
      ["spec", "replicas"],
    ],
  ],
])("the labels %j start with the field's own name", (labels, paths) => {
  expect(labelsOf(paths.map((names) => pathOf(...names)))).toEqual(labels);
});

const IMAGE = "registry.example.com/a-long-project/and-a-long-folder/in-it/frontend";

test.each([
  [10, 2, "10 → 2"],
  [undefined, "a", 'not set → "a"'],
  [
    `${IMAGE}:1.4`,
    `${IMAGE}:1.5`,
    '"…ct/and-a-long-folder/in-it/frontend:1.4" → "…ct/and-a-long-folder/in-it/frontend:1.5"',
  ],
  [`a${IMAGE}`, `b${IMAGE}`, '"aregistry.example.com/a-long-project/an…" → "bregistry.example.com/a-long-project/an…"'],
])("a change from %j to %j shows where the values differ", (old, now, shown) => {
  expect(showChange(old, now)).toBe(shown);
});

test("a hidden change shows neither value, and a long value keeps its end and whole characters", () => {
  expect(showChange("old", "new", true)).toBe("(hidden) → (hidden)");
  expect(showValue(`${IMAGE}:1.4`, false, 30)).toBe('"registry.example.c…ntend:1.4"');
  for (let width = 10; width < 14; width++) expect(showValue("😀".repeat(20), false, width)).not.toMatch(/\p{Cs}/u);
});
