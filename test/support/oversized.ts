import { run, writeFiles } from "./process";
import { CLI } from "./sandbox";

const HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
const lines = (amount: number, line: (index: number) => string) =>
  Array.from({ length: amount }, (_, index) => line(index)).join("\n");
const nineOf = (index: number) => Array(9).fill(`*a${index}`).join(", ");

export const OVER_THE_LIMITS = [
  { name: "a 20 MB file", message: "larger than 16 MiB", text: () => `${HEAD}---\n`.repeat(400_000) },
  { name: "a 4 MB document", message: "larger than 3 MiB", text: () => `${HEAD}a: ${"x".repeat(4e6)}` },
  {
    name: "a flow list of a million items",
    message: "more than 200,000 values",
    text: () => `${HEAD}a: [${"1,".repeat(1e6)}]`,
  },
  {
    name: "a JSON list of a million items",
    message: "more than 200,000 values",
    text: () => `{"apiVersion": "v1", "kind": "A", "a": [${"1,".repeat(1e6)}1]}`,
  },
  { name: "250,000 keys", message: "more than 200,000 values", text: () => HEAD + lines(250_000, (i) => `k${i}: 1`) },
  {
    name: "10,000 levels of brackets",
    message: "more than 200 levels",
    text: () => `${HEAD}a: ${"[".repeat(10_000)}${"]".repeat(10_000)}`,
  },
  {
    name: "10,000 levels of dashes, then a dedent",
    message: "more than 200 levels",
    text: () => `${HEAD}a:\n${"- ".repeat(10_000)}x\nb: 1`,
  },
  {
    name: "depth through aliases",
    message: "more than 200 levels",
    text: () =>
      `${HEAD}a0: &a0 1\n${lines(40, (i) => `a${i + 1}: &a${i + 1} ${"[".repeat(150)}*a${i}${"]".repeat(150)}`)}`,
  },
  {
    name: "an alias bomb",
    message: "more than 200,000 values",
    text: () => `${HEAD}a0: &a0 [x]\n${lines(12, (i) => `a${i + 1}: &a${i + 1} [${nineOf(i)}]`)}`,
  },
  {
    name: "a merge-key bomb",
    message: "more than 200,000 values",
    text: () => `${HEAD}a0: &a0 {x: 1}\n${lines(12, (i) => `a${i + 1}: &a${i + 1} {<<: [${nineOf(i)}]}`)}`,
  },
  {
    name: "a long text behind many aliases",
    message: "3 MiB",
    text: () => `${HEAD}a: &a ${"x".repeat(1e6)}\nb: [${"*a,".repeat(5000)}]`,
  },
  { name: "a million empty documents", message: "more than 50,000 documents", text: () => HEAD + "---\n".repeat(1e6) },
];

export function runUnderSmallHeap(folder: string, text: string) {
  writeFiles(folder, { "input.yaml": text });
  return run(process.execPath, ["--max-old-space-size=512", CLI, "check", "input.yaml", "-o", "json"], {
    cwd: folder,
    env: { HOME: folder },
  });
}
