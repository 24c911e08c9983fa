import fc from "fast-check";
import { expect, test } from "vitest";
import { readManifest } from "../../server/src/manifest/manifest-file";
import type { SourceNode } from "../../server/src/manifest/source-node";
import { maps, styles, written } from "../support/yaml-texts";

test("fuzzing: no text makes the reader throw, or place anything outside its document", () => {
  const pieces = fc.constantFrom(
    ..."\n\t\"'#&*!|>%@`{}[],:?-\\\0\r\ufeff\ud800",
    "---",
    "...",
    "<<: ",
    "&a ",
    "*a",
    "!!",
    "\n  ",
    "{{",
    "items:",
    "- ",
  );
  const damage = fc.array(fc.record({ at: fc.nat(), cut: fc.nat(4), put: pieces }), { minLength: 1, maxLength: 5 });
  const seen = { object: 0, unreadable: 0 };
  const property = fc.property(maps, styles, damage, (spec, style, edits) => {
    const clean = written({ apiVersion: "v1", kind: "Thing", metadata: { name: "a" }, spec }, style);
    const text = edits.reduce(
      (sofar, { at, cut, put }) => sofar.slice(0, at % clean.length) + put + sofar.slice((at % clean.length) + cut),
      clean,
    );
    for (const { entry, offset } of readManifest(text).entries) {
      seen[entry.type]++;
      const { length } = entry.document.text;
      const fits = ({ head, body, children }: SourceNode): boolean =>
        [head, body].every(({ start, end }) => start >= 0 && start <= end && end <= length) &&
        [...children.values()].every(fits);
      expect(text.slice(offset, offset + length)).toBe(entry.document.text);
      expect(entry.type === "object" ? fits(entry.node) : entry.span.end <= length && entry.message.endsWith(".")).toBe(
        true,
      );
    }
  });
  fc.assert(property, { seed: 1, numRuns: 15_000 });
  // Finding no entries would pass all of the above.
  expect(Math.min(seen.object, seen.unreadable)).toBeGreaterThan(1000);
});
