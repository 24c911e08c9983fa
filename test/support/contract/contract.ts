// The contract is what the user docs of a release promise, as a list of facts about a built checkout.
// scripts/record-contract.ts records the facts of a release, and the tests observe the same ones of this build.
import { readFileSync } from "node:fs";
import type { CommandLine } from "./command-line";

export interface Contract {
  /** The flags of each command. */
  commands: CommandLine;
  /** Programs, settings, and the commands of the palette. */
  extension: string[];
  /** Exit codes, finding codes, verdicts and the keys of the JSON report. */
  reports: string[];
  /** `fieldwise/check`, and the standard features that other editors get. */
  languageServer: string[];
}

export const CONTRACT_FILE = "test/fixtures/contract-0.1.0.json";

export function releasedContract(): Contract {
  return JSON.parse(readFileSync(CONTRACT_FILE, "utf8"));
}

/** The released facts that no longer hold. A build may add any number of new ones. */
export function lostFacts(released: string[], observed: string[]): string[] {
  if (released.length === 0) throw new Error(`${CONTRACT_FILE} lists nothing to check.`);
  return released.filter((fact) => !observed.includes(fact));
}

/** Programs branch on the values of these keys, so the values count as well as the types. */
const ENUMERATED = "version code severity verdict predicted mode".split(" ");

/** One fact for each key below `value`, such as `report.objects[].name is a string`. */
export function shapeOf(path: string, value: any): string[] {
  if (value === null) return [`${path} is null`];
  if (Array.isArray(value)) return [`${path} is a list`, ...value.flatMap((item) => shapeOf(`${path}[]`, item))];
  if (typeof value === "object") {
    const keys = Object.entries(value).flatMap(([key, child]) =>
      shapeOf(`${path}.${key.startsWith("file:") ? "URI" : key}`, child),
    );
    return [`${path} is an object`, ...keys];
  }
  const isEnumerated = ENUMERATED.some((key) => path.endsWith(`.${key}`));
  return [isEnumerated ? `${path} is ${value}` : `${path} is a ${typeof value}`];
}
