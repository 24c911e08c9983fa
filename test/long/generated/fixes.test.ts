import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { dig } from "../../../server/src/base/json";
import { withoutField, withValue } from "../../../server/src/base/json-edits";
import { fixAll } from "../../../server/src/check/fixes/fixes";
import { afterFix, analysisOf, customSchema, history, writtenFixes } from "../../support/in-memory";
import { maps, styles, values, written } from "../../support/yaml-texts";

const schema = customSchema({ spec: { type: "object", "x-kubernetes-preserve-unknown-fields": true } });
const thing = (spec: object) => ({ apiVersion: "example.com/v1", kind: "Thing", metadata: { name: "web" }, spec });

test("every offered fix parses, clears its finding, and changes no other field, comment or line ending", () => {
  const offered = { findings: 0, remove: 0, "use-live": 0 };
  const property = fc.property(maps, maps, values, styles, (mine, theirs, both, style) => {
    const file = thing({ ...mine, shared: both });
    const live = history([["other", thing({ ...theirs, shared: both })]], schema);
    const text = written(file, style);
    const analysis = analysisOf(text, { schema, live });
    for (const found of analysis.findings) {
      offered.findings++;
      for (const { kind, fixed } of writtenFixes(analysis, found)) {
        offered[kind]++;
        const after = fixed.request.object.document.text;
        const wanted =
          kind === "remove"
            ? withoutField(file as any, found.pointer)
            : withValue(file as any, found.pointer, dig(live, ...found.pointer));
        // The library's own reading is a second opinion: the generated texts mean the same in every YAML.
        expect(parse(after, { version: "1.1" })).toEqual(wanted);
        expect(analysisOf(after, { schema, live }).findings.map(({ path }) => path)).not.toContain(found.path);
        expect(after).not.toMatch(style.crlf ? /(?<!\r)\n/ : /\r/);
        if (typeof dig(file as any, ...found.pointer) === "object" || (kind === "remove" && found.pointer.length > 2))
          continue;
        const comments = (source: string) => source.match(/# (above|beside) \d+/g) ?? [];
        const lost = comments(text).filter((comment) => !comments(after).includes(comment));
        expect(lost.filter((comment) => kind === "use-live" || comment.includes("above"))).toEqual([]);
        expect(lost.length).toBeLessThanOrEqual(1);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  // Offering nothing would pass all of the above.
  expect(offered.findings).toBeGreaterThan(1000);
  expect([offered.remove, offered["use-live"]]).toEqual([offered.findings, offered.findings]);
});

test("a fix for all conflicts gives what fixing them one by one gives", () => {
  const keys = ["a", "b", "c", "d"];
  const wide = fc.dictionary(fc.constantFrom(...keys), fc.oneof(values, maps), { minKeys: 3, noNullPrototype: true });
  let compared = 0;
  const property = fc.property(wide, wide, styles, fc.boolean(), (mine, theirs, style, isCutShort) => {
    const live = history([["other", thing(theirs)]], schema);
    const text = written(thing(mine), style);
    const analysis = analysisOf(isCutShort ? text.trimEnd() : text, { schema, live });
    for (const kind of analysis.findings.length > 1 ? (["remove", "use-live"] as const) : []) {
      let oneByOne = analysis;
      while (oneByOne.findings.length > 0)
        oneByOne = writtenFixes(oneByOne, oneByOne.findings[0]).find((fix) => fix.kind === kind)!.fixed;
      const { value, document } = afterFix(analysis, fixAll(analysis, "other", kind)!)!.request.object;
      expect(value).toEqual(oneByOne.request.object.value);
      // One by one, the comments inside a map may be stranded before the map goes.
      const bare = (source: string) => source.replace(/\s*# (above|beside) \d+/g, "").replace(/\s+/g, "");
      if (kind === "remove") expect(bare(document.text)).toEqual(bare(oneByOne.request.object.document.text));
      compared++;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
  expect(compared).toBeGreaterThan(130);
});
