// Reads the command line of another program, such as helm, by a table of its flags.
import { parseArgs } from "node:util";
import { SourceError } from "./program";

/** Each list has words such as `wait`, `install|i` and `values|f=`, where `=` marks a flag that takes a value. */
export interface FlagTable {
  readonly modelled: string;
  /** They do not change what is sent. */
  readonly ignored: string;
  /** They do, in a way that Fieldwise does not predict. */
  readonly unchecked: string;
  /** For some of those, the values with which they have no effect. For a switch, that is false. */
  readonly harmless?: Readonly<Record<string, RegExp>>;
}

export type Treatment = "modelled" | "ignored" | "unchecked";

interface KnownFlag {
  readonly treatment: Treatment;
  readonly type: "string" | "boolean";
  readonly short?: string;
}

/** By their long names. */
export function flagsIn(table: FlagTable): Map<string, KnownFlag> {
  const entries = (["modelled", "ignored", "unchecked"] as const).flatMap((treatment) =>
    Array.from(table[treatment].matchAll(/([\w-]+)(?:\|(\w))?(=?)/g), ([, name = "", short, takesValue]) => {
      const flag: KnownFlag = { treatment, type: takesValue ? "string" : "boolean", ...(short && { short }) };
      return [name, flag] as const;
    }),
  );
  return new Map(entries);
}

const FALSE = /^(false|f|0)$/i;

/** What some words give to a program. */
export class GivenFlags {
  /** The words that are no flags of the table, in their order. */
  readonly rest: string[] = [];
  /** Such as `--force`. */
  readonly unmodelled: string[] = [];
  private readonly values = new Map<string, string[]>();

  /** `isForeign` tells the names that belong to Fieldwise, where its flags stand among the program's. */
  constructor(table: FlagTable, words: readonly string[], isForeign: (name: string) => boolean = () => false) {
    const known = new Map([...flagsIn(table)].filter(([name]) => !isForeign(name)));
    const { tokens } = parseArgs({ args: [...words], options: Object.fromEntries(known), strict: false, tokens: true });
    const taken = new Set<number>();
    for (const [position, token] of tokens.entries()) {
      const flag = token.kind === "option" ? known.get(token.name) : undefined;
      // In an unknown word such as -ojson, the later letters are no flags.
      const isInsideOther = tokens[position - 1]?.index === token.index && !taken.has(token.index);
      if (token.kind !== "option" || !flag || isInsideOther) continue;
      if (flag.type === "string" && token.value === undefined) throw new SourceError(`${token.rawName} needs a value.`);
      taken.add(token.index).add(token.index + Number(token.inlineValue === false));
      const isShort = token.inlineValue === true && !token.rawName.startsWith("--");
      const value = isShort ? token.value.replace(/^=/, "") : (token.value ?? "true");
      this.values.set(token.name, [...this.all(token.name), value]);
      if (flag.treatment === "unchecked" && !(table.harmless?.[token.name] ?? FALSE).test(value))
        this.unmodelled.push(`--${token.name}`);
    }
    this.rest.push(...words.filter((_, index) => !taken.has(index)));
  }

  all(name: string): string[] {
    return this.values.get(name) ?? [];
  }

  last(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  isOn(name: string): true | undefined {
    return FALSE.test(this.last(name) ?? "false") ? undefined : true;
  }

  /** These flags as they were given, each as one word. */
  spelled(names: readonly string[]): string[] {
    return names.flatMap((name) => this.all(name).map((value) => `--${name}${value === "true" ? "" : `=${value}`}`));
  }

  /** For the program's own command line: the words that are no flags at all. */
  get positionals(): string[] {
    return this.rest.filter((word) => !/^-./.test(word));
  }

  /** The same with the flags that the table lacks, as a newer version may have. A value may be secret, and is left out. */
  get unmodelledOrUnknown(): string[] {
    const unknown = this.rest.flatMap((word) => /^(--[\w-]+|-\w)/.exec(word)?.[0] ?? []);
    return [...this.unmodelled, ...unknown];
  }
}

/** What a deployer's flags say about the cluster and the apply, under the names of Fieldwise's own flags. */
export interface DeployFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly fieldManager?: string;
  readonly clientSide?: boolean;
  readonly forceConflicts?: boolean;
  /** The flags and variables that change the deploy in a way that is not predicted. */
  readonly unmodelled?: readonly string[];
  /** Set where the user gave a deployer's whole command: the path of its program, by the program's name. */
  readonly pasted?: Readonly<Record<string, string>>;
}
