import fc from "fast-check";
import type { Sandbox } from "../support/sandbox";
import { historiesOf, type History } from "./history";
import { kindsFor } from "./kinds";
import { KubectlApply } from "./kubectl";
import { OUTCOMES, Player, type Outcome, type Stage } from "./player";
import { Product } from "./product";
import { Twins } from "./twins";

export interface Options {
  seed: number;
  runs: number;
  /** Lets a test put another way of writing in the product's place, to show that the property can fail. */
  product?: Product;
  shrink?: boolean;
  onHistory?: (done: number) => void;
  onOutcome?: (outcome: Outcome, reason: string | undefined) => void;
}

export type Tally = Record<Outcome | "histories", number>;

/** Enough at once for several histories to share each run of kubectl. */
const WORKERS = 32;

/** Plays generated histories on a real server. Rejects with the first that fails, or if too many writes are refused. */
export async function runWrites(box: Sandbox, options: Options): Promise<Tally> {
  const { seed, runs, product = new Product(box), shrink = true, onHistory, onOutcome } = options;
  const { kinds, crd } = kindsFor(box.namespace);
  await box.api.install(crd);
  const tally = Object.fromEntries(["histories", ...OUTCOMES].map((name) => [name, 0])) as Tally;
  const stage: Stage = {
    product,
    kubectl: new KubectlApply(box),
    count(outcome, reason) {
      tally[outcome]++;
      onOutcome?.(outcome, reason);
    },
  };
  let objects = 0;

  async function play({ type, deployer, steps }: History): Promise<void> {
    const { apiVersion, kind } = (steps[0] as any).file;
    const twins = new Twins(box, type, { apiVersion, kind }, ++objects);
    const player = new Player(stage, twins, deployer);
    try {
      for (const step of steps) await player.play(step);
      onHistory?.(tally.histories + 1);
      tally.histories++;
    } finally {
      await twins.remove();
    }
  }

  const histories = fc.oneof(...kinds.map(historiesOf));
  let failed: number | undefined;
  const workers = Array.from({ length: Math.min(WORKERS, runs) }, async (_, worker) => {
    const property = fc.asyncProperty(histories, async (history) => {
      // After the first failure, the other workers leave the server to the shrinking.
      if ((failed ?? worker) !== worker) return;
      await play(history).catch((error) => {
        failed ??= worker;
        throw error;
      });
    });
    const numRuns = Math.ceil((runs - worker) / WORKERS);
    const details = await fc.check(property, {
      seed: seed * WORKERS + worker,
      numRuns,
      unbiased: true,
      endOnFailure: !shrink,
    });
    if (!details.failed || failed !== worker) return;
    const { deployer, steps } = details.counterexample![0];
    const lines = [deployer, ...steps].map((step) => JSON.stringify(step));
    const heading = `A history fails with seed ${seed}, shrunk ${details.numShrinks} times:`;
    throw new Error([heading, ...lines, (details.errorInstance as Error).message].join("\n"));
  });
  const results = await Promise.allSettled(workers);
  product.close();
  for (const result of results) if (result.status === "rejected") throw result.reason;
  requireFewRefusals(tally);
  return tally;
}

/** A refusal is always safe, so a product that refused everything would pass each history. */
export function requireFewRefusals(tally: Tally): void {
  const applies = tally["client-side applies"] + tally["server-side applies"];
  const remedies = tally.releases + tally.retirements + tally.migrations;
  const bounds = [
    ["applies refused", applies, 0.1],
    ["applies under a named manager", applies, 0.1],
    ["remedies refused", remedies, 0.25],
  ] as const;
  for (const [outcome, written, share] of bounds) {
    if (tally[outcome] > written * share)
      throw new Error(`Too many ${outcome}: ${tally[outcome]}, beside ${written} written`);
  }
}
