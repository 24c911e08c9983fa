import { expect, test } from "vitest";
import { matchValues, type ValuesFile } from "../../../server/src/sources/helm/find/values-match";
import { spellKeys } from "../../../server/src/sources/helm/upgrade";

/** A file that has not changed since the deploy. */
function file(path: string, values: object, affinity = 0): ValuesFile {
  return { path, words: path.split("-"), affinity, versions: [{ values: values as any, isLaterEdit: false }] };
}

/** A file that was edited after the deploy, with what git or the editor knows of it before. */
function edited(path: string, values: object, ...before: object[]): ValuesFile {
  const older = before.map((old) => ({ values: old as any, isLaterEdit: false }));
  return { ...file(path, values), versions: [{ values: values as any, isLaterEdit: true }, ...older] };
}

test.each<[string, object, ValuesFile[], string[], object]>([
  ["a file and a --set", { a: 1, image: { tag: "2" } }, [file("prod", { a: 1 })], ["prod"], { image: { tag: "2" } }],
  ["a --set over a file's key", { a: 1, b: 2 }, [file("prod", { a: 1, b: 0 })], ["prod"], { b: 2 }],
  [
    "two files, in the order that gives the stored values",
    { a: 1, b: 2, c: 2 },
    [file("prod", { b: 2, c: 2 }), file("common", { a: 1, b: 1, c: 1 })],
    ["common", "prod"],
    {},
  ],
  ["a file with a key that is not stored", { a: 1, b: 1 }, [file("other", { a: 1, b: 1, c: 1 })], [], { a: 1, b: 1 }],
  [
    "a file that mostly disagrees",
    { a: 1, b: 1, c: 1 },
    [file("other", { a: 1, b: 2, c: 2 })],
    [],
    { a: 1, b: 1, c: 1 },
  ],
  [
    "a small file that agrees by chance",
    { a: 1, b: 1, c: 1, d: 1 },
    [file("small", { a: 1 }), file("big", { a: 1, b: 1, c: 1, d: 0 })],
    ["big"],
    { d: 1 },
  ],
  [
    "another stage's file that holds the tag",
    { a: 1, tag: "2" },
    [file("prod", { a: 1 }), file("staging", { a: 0, tag: "2" })],
    ["prod"],
    { tag: "2" },
  ],
  ["two equal files", { a: 1 }, [file("east", { a: 1 }), file("west", { a: 1 })], [], { a: 1 }],
  [
    "two equal files, of which one is named for the release",
    { a: 1 },
    [file("east", { a: 1 }), file("west", { a: 1 }, 1)],
    ["west"],
    {},
  ],
  ["an edit with no history", { a: 1, b: 1 }, [edited("prod", { a: 1, b: 5 })], ["prod"], {}],
  ["an edit of the only key, with history", { a: 1 }, [edited("prod", { a: 5 }, { a: 1 })], ["prod"], {}],
  [
    "a fresh checkout of an overridden file",
    { a: 1, b: 2 },
    [edited("prod", { a: 1, b: 0 }, { a: 1, b: 0 })],
    ["prod"],
    { b: 2 },
  ],
  [
    "a file that once held what another holds now",
    { a: 1 },
    [edited("east", { a: 2 }, { a: 1 }), edited("west", { a: 1 })],
    ["west"],
    {},
  ],
  [
    "a list, which is one value",
    { a: 1, list: [1, 2] },
    [file("prod", { a: 1, list: [1] })],
    ["prod"],
    { list: [1, 2] },
  ],
  [
    "an empty map that the deploy filled",
    { a: 1, map: { b: 1 } },
    [file("prod", { a: 1, map: {} })],
    ["prod"],
    { map: { b: 1 } },
  ],
])("%s", (_name, stored, candidates, files, setAtDeployTime) => {
  const match = matchValues(stored as any, candidates);
  expect([match.files, match.setAtDeployTime]).toEqual([files, setAtDeployTime]);
});

test.each<[string, object, ValuesFile, boolean]>([
  ["the files and the rest are apart", { a: 1, tag: "2" }, edited("prod", { a: 5 }, { a: 1 }), true],
  ["the deploy overrides a file", { a: 1, tag: "2" }, file("prod", { a: 1, tag: "1" }), false],
  ["a key has left the file", { a: 1, b: 1, tag: "2" }, edited("prod", { a: 1 }, { a: 1, b: 1 }), false],
  ["a large number would come back as a float", { a: 1, tag: 20260101 }, file("prod", { a: 1 }), false],
])("whether Helm can reuse the stored values where %s", (_name, stored, candidate, canBeReused) => {
  expect(matchValues(stored as any, [candidate]).canBeReused).toBe(canBeReused);
});

test("a key that may hold its value is not named", () => {
  expect(
    spellKeys([
      ["image", "tag"],
      ["db", "password:swordfish"],
    ]),
  ).toBe("image.tag and db.(hidden key)");
});
