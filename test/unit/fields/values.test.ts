import { expect, test } from "vitest";
import { equal, field, parseJson, stringifyJson } from "../../../server/src/base/json";
import { withoutField, withValue } from "../../../server/src/base/json-edits";
import { members } from "../../../server/src/fields/field-set";
import { fromFieldsV1, toFieldsV1 } from "../../../server/src/fields/managed-fields";
import { spell } from "../../../server/src/fields/path";
import { sameQuantity } from "../../../server/src/fields/quantity";
import { maskSecret, redact } from "../../../server/src/fields/secret";

test("int64 survives a round trip, and digits inside strings are left alone", () => {
  const text = '{"big":9007199254740993,"text":":9007199254740993","float":1234567890123456.5}';
  expect(parseJson(text)).toEqual({ big: 9007199254740993n, text: ":9007199254740993", float: 1234567890123456.5 });
  expect(stringifyJson(parseJson(text))).toBe(text);
});

test("keys that Object.prototype also has are ordinary keys", () => {
  expect(field({}, "constructor")).toBeUndefined();
  expect(JSON.stringify(withValue({}, ["__proto__", "a"], 1))).toBe('{"__proto__":{"a":1}}');
  expect(equal({ constructor: "a" }, { other: "a" })).toBe(false);
});

test("a removal takes the parents that it empties", () => {
  expect(withoutField({ a: { b: [{ c: 1 }] }, d: 1 }, ["a", "b", 0, "c"])).toEqual({ d: 1 });
});

test("fieldsV1 is compared by value, spelled as the server spells it, and written back", () => {
  const tree = {
    "f:ports": { 'k:{"protocol":"TCP","port":80}': { ".": {}, "f:a.b/c": {} } },
    "f:set": { 'v:"\\u003ca"': {} },
  };
  expect(members(fromFieldsV1(tree)).map((path) => spell(path))).toEqual([
    '.ports[port=80,protocol="TCP"]',
    '.ports[port=80,protocol="TCP"].a.b/c',
    '.set[="<a"]',
  ]);
  expect(toFieldsV1(fromFieldsV1(tree))).toEqual({
    "f:ports": { 'k:{"port":80,"protocol":"TCP"}': { ".": {}, "f:a.b/c": {} } },
    "f:set": { 'v:"<a"': {} },
  });
});

test.each([
  [0.5, "500m", true],
  ["1024Mi", "1Gi", true],
  ["1e3", "1k", true],
  ["1E", "1000P", true],
  ["1G", "1Gi", false],
  ["", "", false],
  ["web", "web", false],
])("the quantities %s and %s are the same: %s", (a, b, same) => {
  expect(sameQuantity(a, b)).toBe(same);
});

test("a Secret is masked by what may be shown, and messages lose its values in any encoding", () => {
  const annotations = { note: "open", "other.tool/copy": '{"data": {"a": "x"}}' };
  const secret = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "a", annotations, slipped: "x" },
    data: { key: btoa("hunter2") },
    stray: "x",
  };
  expect(maskSecret(secret)).toEqual({
    ...secret,
    metadata: { name: "a", annotations: { note: "(hidden)", "other.tool/copy": "(hidden)" }, slipped: "(hidden)" },
    data: { key: "(hidden)" },
    stray: "(hidden)",
  });
  expect(redact(`bad hunter2 or ${btoa("hunter2")}`, secret)).toBe("bad (hidden) or (hidden)");
});
