import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ManagerColours } from "../../../client/src/views/manager-colours";

test("managers get every declared colour before one repeats, and keep theirs", () => {
  const declared = JSON.parse(readFileSync("package.json", "utf8")).contributes.colors.map(({ id }: any) => id);
  const colours = new ManagerColours();
  const names = Array.from({ length: 3 * declared.length }, (_, index) => `manager-${index * index}`);
  const given = names.map((name) => colours.of(name));
  expect(given.slice(0, declared.length).sort()).toEqual(declared.toSorted());
  expect(new Set(given)).toEqual(new Set(declared));
  expect(names.toReversed().map((name) => colours.of(name))).toEqual(given.toReversed());
});
