import type { History } from "./history";
import { lostFields, type Outcome } from "./oracle";
import type { Played } from "./player";

/** In the order in which they are printed. A failed upgrade counts once for each of its causes. */
const COUNTS = [
  "histories",
  "disagreements",
  "unknown, so not compared",
  "with something unchecked",
  "checked with --server",
  "succeeded",
  "conflicted",
  "refused: adoption",
  "refused: pending",
  "refused: forcing client-side",
  "refused: unknown field",
  "refused: validation",
  "refused: another cause",

  "first installs",
  "after a failed revision",
  "ran server-side",
  "ran client-side",
  "switched to server-side",
  "switched to client-side",
  "deleted fields",
  "overwrote fields",
  "deleted objects",

  "changes in read-only plans",
  "changes not known",
] as const;

export type Count = (typeof COUNTS)[number];
export type Tally = Record<Count, number>;

export function emptyTally(): Tally {
  return Object.fromEntries(COUNTS.map((count) => [count, 0])) as Tally;
}

/** What the real upgrade counts as, whatever was predicted. */
export function countsOf({ askServer }: History, { before, after }: Played, outcome: Outcome): Count[] {
  const causes = [...new Set(outcome.failures.map(({ cause }) => cause))];
  const isInstall = !before.newest || before.newest.info.status === "uninstalled";
  const [oldMode, mode] = [before, after].map(({ newest }) =>
    newest?.apply_method === "ssa" ? ("server-side" as const) : ("client-side" as const),
  );
  // Helm records a revision only once it is about to apply.
  const applied = after.newest?.version !== before.newest?.version && !causes.includes("forcing client-side");
  const counts: (Count | false)[] = [
    "histories",
    askServer && "checked with --server",
    causes.length === 0 && "succeeded",
    ...causes.map((cause) => (cause === "conflict" ? "conflicted" : (`refused: ${cause}` as const))),

    isInstall && "first installs",
    before.newest?.info.status === "failed" && "after a failed revision",
    applied && `ran ${mode}`,
    applied && !isInstall && mode !== oldMode && `switched to ${mode}`,
    lostFields(outcome.changes).length > 0 && "deleted fields",
    outcome.changes.some(({ how, ownedByAnother }) => how === "replaced" && ownedByAnother) && "overwrote fields",
    outcome.deletedObjects.length > 0 && "deleted objects",
  ];
  return counts.filter((count) => count !== false);
}
