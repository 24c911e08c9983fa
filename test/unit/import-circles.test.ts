import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

function importsBelow(...roots: string[]) {
  const files = roots.flatMap((root) =>
    readdirSync(root, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".ts"))
      .map((name) => join(root, name)),
  );
  const importsOf = (file: string) =>
    Array.from(readFileSync(file, "utf8").matchAll(/\b(?:from |import\()"(\.[^"]*)"/g), ([, path]) =>
      join(dirname(file), `${path}.ts`),
    );
  return new Map(files.map((file) => [file, importsOf(file)]));
}

function circlesIn(imports: Map<string, string[]>) {
  const circles: string[][] = [];
  const finished = new Set<string>();
  const visit = (file: string, trail: string[]) => {
    if (trail.includes(file)) circles.push(trail.slice(trail.indexOf(file)));
    else if (!finished.has(file)) {
      for (const next of imports.get(file) ?? []) visit(next, [...trail, file]);
      finished.add(file);
    }
  };
  for (const file of imports.keys()) visit(file, []);
  return circles;
}

test("no file imports itself through others, not even for a type", () => {
  expect(circlesIn(importsBelow("server/src", "client/src"))).toEqual([]);
});

test("one import in the wrong direction would be found", () => {
  const imports = importsBelow("server/src");
  const [low, high] = [join("server/src/fields/path.ts"), join("server/src/fields/field-set.ts")];
  imports.get(low)!.push(high);
  expect(circlesIn(imports).map((circle) => circle.toSorted())).toContainEqual([high, low]);
});
