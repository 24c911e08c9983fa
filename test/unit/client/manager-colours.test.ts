import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ManagerColours } from "../../../client/src/views/manager-colours";

test("managers get every declared colour before one repeats, and keep theirs after a reload", () => {
  const declared = JSON.parse(readFileSync("package.json", "utf8")).contributes.colors.map(({ id }: any) => id);
  const stored = new Map();
  const storage: any = {
    get: (key: string, none: unknown) => stored.get(key) ?? none,
    update: stored.set.bind(stored),
  };
  const colours = new ManagerColours(storage);
  const names = Array.from({ length: 3 * declared.length }, (_, index) => `manager-${index * index}`);
  const given = names.map((name) => colours.of(name));
  expect(given.slice(0, declared.length).sort()).toEqual(declared.toSorted());
  expect(new Set(given)).toEqual(new Set(declared));
  const reloaded = new ManagerColours(storage);
  expect(names.toReversed().map((name) => reloaded.of(name))).toEqual(given.toReversed());
});
