// The engines for a CRD's patterns and rules. Each is loaded when the first changed value needs it.
/* eslint-disable @typescript-eslint/no-require-imports -- an import would load it at every start, or need an await */
import type * as Cel from "@marcbachmann/cel-js";
import { LRUCache } from "lru-cache";
import type * as Re2 from "re2js";
import { tried } from "../../../base/errors";
import { once } from "../../../base/memo";

export const celLibrary = once(() => require("@marcbachmann/cel-js") as typeof Cel);
const re2Library = once(() => require("re2js") as typeof Re2);

const programs = new LRUCache<string, { readonly program: Re2.RE2JS | undefined }>({
  max: 500,
  memoMethod: (pattern) => ({
    program: pattern.length > 10_000 ? undefined : tried(() => re2Library().RE2JS.compile(pattern)),
  }),
});

/** A search takes at most as many steps as the product of the two sizes. */
const MOST_STEPS = 20_000_000;

/** A search for a pattern in Go's syntax. Undefined if the pattern cannot be read, or the search could take too long. */
export function searchFor(pattern: string, text: string): Re2.Matcher | undefined {
  const { program } = programs.memo(pattern);
  return program && program.programSize() * text.length <= MOST_STEPS ? program.matcher(text) : undefined;
}
