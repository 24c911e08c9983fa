// Some inputs stand for several deploys, and only a program or the cluster can tell which.
import { KUBECTL_RULES } from "./kubectl/rules";
import { SourceError } from "./program";
import type { Build, PartsSearch, Source } from "./source";
import type { Unchecked } from "./unchecked";

export type Outward = Pick<Source, "id" | "noun" | "path" | "name" | "label" | "files"> &
  Partial<Pick<Source, "deployer">>;

/** A source that sends nothing, and whose build only deletes or only says what it lacks. */
export function objectlessSource(
  outward: Outward,
  build: (...given: Parameters<Source["build"]>) => Promise<Pick<Build, "pruning" | "unchecked">>,
): Source {
  const reason = `Fieldwise does not apply this ${outward.noun}. Deploy it in the usual way.`;
  const source: Source = {
    deployId: outward.id,
    deployer: KUBECTL_RULES,
    ...outward,
    writePolicy: { kind: "deployer-only", reason, buttonTitle: "How to Deploy", command: undefined },
    build: async (...given) => ({ source, inputs: [], skipped: [], ...(await build(...given)) }),
  };
  return source;
}

export function gapSource(outward: Outward, gap: Unchecked): Source {
  return objectlessSource(outward, () => Promise.resolve({ unchecked: [gap] }));
}

export function sourceOfParts(outward: Outward, parts: (search: PartsSearch) => Promise<Source[]>): Source {
  const unexpanded = new SourceError(`The releases of this ${outward.noun} have not been found yet. Try again.`);
  return { ...objectlessSource(outward, () => Promise.reject(unexpanded)), parts };
}

/** The sources to check in its place. One whose parts cannot be found fails as a build does. */
export async function partsOf(source: Source, search: PartsSearch): Promise<Source[]> {
  try {
    return (await source.parts?.(search)) ?? [source];
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return [{ ...source, parts: undefined, build: () => Promise.reject(error) }];
  }
}
