import { expect, test } from "vitest";
import { changeFields } from "../../../server/src/manifest/edits";

test("a document that is a list, such as a JSON patch, can be edited", () => {
  const patch = "- op: add\n  value: 2\n- op: remove\n";
  expect(changeFields(patch, "yaml", [{ pointer: [0, "value"], value: 7 }])).toBe(patch.replace("2", "7"));
  expect(changeFields(patch, "yaml", [{ pointer: [0], value: undefined }])).toBe("- op: remove\n");
});
