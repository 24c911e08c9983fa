import fc from "fast-check";
import { expect } from "vitest";
import { parseJson } from "../../server/src/base/json";
import { decodeText } from "../../server/src/manifest/decode";
import { readManifest } from "../../server/src/manifest/manifest-file";
import { blockYaml, inlineYaml } from "../../server/src/manifest/write-value";
import { test } from "../support/fixtures";
import { deployment } from "../support/objects";
import { run } from "../support/process";
import { lineOf, type Sandbox } from "../support/sandbox";
import { maps, styles, TRICKY_WORDS, written } from "../support/yaml-texts";

const HEAD = "apiVersion: v1\nkind: Thing\nmetadata: {name: a}\n";

/** Undefined if kubectl refuses the text. */
async function kubectlReads(box: Sandbox, input: string | Buffer): Promise<any[] | undefined> {
  const { code, stdout } = await run(box.info.kubectl, ["patch", "--local", "--type=merge", "-p{}", "-ojson", "-f-"], {
    env: box.env,
    input,
  });
  return code === 0 ? (parseJson(`[${stdout.replaceAll("\n}\n{", "},{")}]`) as any[]) : undefined;
}

function fieldwiseReads(input: string | Buffer): any[] | undefined {
  const entries = readManifest(decodeText(Buffer.from(input))).entries.map(({ entry }) => entry);
  return entries.length > 0 && entries.every((entry) => entry.type === "object")
    ? entries.map(({ value }) => value)
    : undefined;
}

/** What Fieldwise accepts goes to kubectl in one file, and the rest one by one. */
async function expectSameReading(box: Sandbox, documents: string[]) {
  const distinct = [...new Set(documents)];
  const accepted = distinct.filter((text) => fieldwiseReads(text) && !text.startsWith("{"));
  expect(accepted).not.toEqual([]);
  const together = await kubectlReads(box, accepted.join("---\n"));
  const differing = [];
  for (const text of distinct) {
    const index = accepted.indexOf(text);
    const theirs = together && index >= 0 ? [together[index]] : await kubectlReads(box, text);
    try {
      expect(fieldwiseReads(text)).toEqual(theirs);
    } catch {
      differing.push({
        text: text.replace(HEAD, ""),
        kubectl: theirs?.[0].spec,
        fieldwise: fieldwiseReads(text)?.[0].spec,
      });
    }
  }
  expect(differing).toEqual([]);
}

test("plain scalars and keys read as kubectl reads them", async ({ box }) => {
  const numberLike = fc
    .string({ unit: fc.constantFrom(..."0011789_.-+exobXE"), minLength: 1, maxLength: 7 })
    .filter((word) => /\w/.test(word));
  const words = [...TRICKY_WORDS, ...fc.sample(numberLike, { seed: 1, numRuns: 1500 })];
  await expectSameReading(
    box,
    words.flatMap((word) => [`${HEAD}spec:\n  value: ${word}\n`, `${HEAD}spec:\n  ${word}: key\n`]),
  );
});

test("values in any style read as kubectl reads them", async ({ box }) => {
  const samples = fc.sample(fc.tuple(maps, styles), { seed: 2, numRuns: 250 });
  await expectSameReading(
    box,
    samples.map(([spec, style]) => written({ apiVersion: "v1", kind: "Thing", metadata: { name: "a" }, spec }, style)),
  );
});

test("what Fieldwise writes, kubectl reads back the same", async ({ box }) => {
  const specs = fc.sample(maps, { seed: 3, numRuns: 600 });
  const documents = specs.flatMap((spec) => [HEAD + blockYaml({ spec }), `${HEAD}spec: ${inlineYaml(spec)}\n`]);
  expect((await kubectlReads(box, documents.join("---\n")))!.map(({ spec }) => spec)).toEqual(
    specs.flatMap((spec) => [spec, spec]),
  );
});

test("anchors, tags, continuations and mistakes are taken as kubectl takes them", async ({ box }) => {
  const specs = [
    "{m: &m {a: 1, b: 1}, x: {<<: *m, a: 2}, y: {a: 2, <<: *m}}",
    "{m: &m {a: 1}, n: &n {a: 2, b: 2}, x: {<<: [*m, *n]}, z: {<<: *m, <<: *n}}",
    `{m: &m [1], all: [${Array(150).fill("*m").join(", ")}]}`,
    "{a: &x 1, b: *x, c: &x 2, d: *x, &k e: 1, f: *k}",
    "{a: 1, a: 2}",
    '{"<<": 1}',
    "{<<: 1}",
    "&a {b: *a}",
    "*missing",
    "&a.b 1",
    "[!!binary aGk=, !!float 1, !!str 1, !!int '2', !custom x, !!bool yes, !!null '', ! 3]",
    "!!int x",
    '\n  a: "one\ntwo"\n  b: [1,\n2, "x\ny"]\n  c: {d:\n 1\n}\n  e: last',
    "\n  - 'one\ntwo'\n  - [a,\nb]",
    '"\\/"',
    '"\\ud83d\\ude00"',
    '"\\U0001F600 \\x41 \\e \\_ \\\\/"',
    "[a?b]",
    "[a: 1, b]",
    "{a, b: }",
    "{{ x }}",
    "{~: 1}",
    "{[a]: 1}",
    "\n  ? a\n  : 1\n  ? b",
    "\n  a: |+\n    kept\n\n  b: >\n    folded\n    text\n\n    next\n  c: |2\n      indented",
    "\n\ta: 1",
    "\n  a:\t1",
    "a: b",
    '"open',
    "1\n...\nspec: dropped",
    "1\n--- x",
    "1\n----",
    "\u0001",
  ];
  for (const spec of specs)
    expect([spec, fieldwiseReads(`${HEAD}spec: ${spec}\n`)]).toEqual([
      spec,
      await kubectlReads(box, `${HEAD}spec: ${spec}\n`),
    ]);
  const json = JSON.stringify({ apiVersion: "v1", kind: "Thing", metadata: { name: "a" } });
  const list = (items: string) => `{"apiVersion": "v1", "kind": "List", "items": [${items}]}`;
  const files = [
    `%YAML 1.1\n---\n${HEAD}`,
    `null\n---\n${HEAD}`,
    `${json}\n---\n${HEAD}`,
    `${json}${json}`,
    `${json}\n${json}\n---\n${HEAD}`,
    `[${json}]`,
    list(json),
    list(list(json)),
    Buffer.from(HEAD, "utf16le"),
  ];
  for (const file of files) expect([file, fieldwiseReads(file)]).toEqual([file, await kubectlReads(box, file)]);
});

test("a file as people save it gives the clean file's result, on the right line", async ({ box }) => {
  await box.apply(deployment(), "ci");
  await box.autoscale(deployment(), 10);
  const encodings = {
    plain: (text: string) => Buffer.from(text),
    bom: (text: string) => Buffer.from(`\ufeff${text}`),
    "utf-16le": (text: string) => Buffer.from(`\ufeff${text}`, "utf16le"),
    "utf-16be": (text: string) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  };
  const saved = fc.record({
    style: styles,
    opening: fc.constantFrom("", "\n\n", "# é 🎉\n", "---\n# nothing\n---\n", "--- # first\n"),
    encoding: fc.constantFrom(...Object.values(encodings)),
  });
  for (const [index, { style, opening, encoding }] of fc.sample(saved, { seed: 4, numRuns: 40 }).entries()) {
    const text = opening + written(deployment(), style);
    expect(fieldwiseReads(encoding(text))).toEqual(await kubectlReads(box, encoding(text)));
    box.write(`clean/${index}.yaml`, text);
    box.write(`saved/${index}.yaml`, encoding(text));
  }
  const { findings } = await box.check("saved --field-manager ci");
  expect(findings).toHaveLength(40);
  for (const found of findings) {
    const file = found.file.replace("saved", "clean");
    expect(found.path).toBe(".spec.replicas");
    const line = box.read(file).split("\n")[found.line - 1];
    expect(line.slice(found.column - 1), lineOf(box, { ...found, file })).toMatch(/^["']?replicas/);
  }
});
