import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { stringify } from "yaml";
import type { Analysis } from "../../server/src/check/analysis";
import { checkItems, itemsOf } from "../../server/src/check/check";
import { chooseContext, loadKubeconfig } from "../../server/src/cluster/kubeconfig";
import { LiveCluster } from "../../server/src/cluster/live-cluster";
import { readManifest } from "../../server/src/manifest/manifest-file";
import { inputOfText } from "../../server/src/sources/registry";
import { confirm } from "../../server/src/operations/confirm";
import type { Sandbox } from "../support/sandbox";
import { BUILT_IN_KINDS } from "./built-in-kinds";
import { customKinds } from "./custom-kinds";
import { askServer, isWithin, type Truth } from "./oracle";
import { named, play, scenariosOf, type Scenario } from "./scenario";

export interface Options {
  seed: number;
  runs: number;
  crds: number;
  /** Lets a test damage what the prediction reads, to show that the comparison can fail. */
  tamper?: (viewer: LiveCluster) => void;
  onScenario?: (tally: Tally) => void;
}

/** How many scenarios ended in each way. `server-only` are refusals by validation, on which ownership agreed. */
export type Tally = Record<Truth["verdict"] | "unknown" | "server-only" | "with-removals" | "total", number>;

const WORKERS = 3;
const MODES = { apply: "server-side", force: "forced", "client-side": "client-side" } as const;

function compare({ verdict, findings }: Analysis, truth: Truth): void {
  const clashes = findings
    .filter(({ code }) => code === "conflict" || code === "overwrite")
    .flatMap(({ path, managers }) => managers.map((manager) => `${path} ${manager}`));
  const predicted = verdict === "update" || verdict === "unchanged" ? "applies" : verdict;
  if (truth.verdict === "invalid")
    return deepStrictEqual(predicted, "invalid", `The server refuses it: ${truth.message}`);
  deepStrictEqual(
    { verdict: predicted, clashes: clashes.sort() },
    { verdict: truth.verdict, clashes: truth.clashes.toSorted() },
  );
  const reported = findings.filter(({ code }) => code === "removal").map(({ path }) => path);
  if (!truth.removals) return;
  const missed = truth.removals.required.filter((path) => !reported.some((parent) => isWithin(path, parent)));
  deepStrictEqual(
    { missed, invented: reported.filter((path) => !truth.removals!.allowed.includes(path)) },
    { missed: [], invented: [] },
  );
}

/** Plays generated histories on a real server, and holds each prediction against its dry run. Rejects with a shrunk case. */
export async function runDifferential(box: Sandbox, { seed, runs, crds, tamper, onScenario }: Options): Promise<Tally> {
  const custom = customKinds(seed, crds);
  await Promise.all(custom.map(({ crd }) => box.api.install(crd)));
  const [viewer, admin] = ["viewer", "admin"].map(
    (name) => new LiveCluster(chooseContext(loadKubeconfig([box.kubeconfig]), name), { env: box.env }),
  );
  tamper?.(viewer);
  const tally: Tally = {
    total: 0,
    create: 0,
    applies: 0,
    conflict: 0,
    overwrite: 0,
    invalid: 0,
    unknown: 0,
    "server-only": 0,
    "with-removals": 0,
  };
  let objects = 0;

  async function check({ history, last }: Scenario): Promise<void> {
    const manifest = named(last.body, `${box.namespace}-${objects++}`);
    try {
      for (const step of history) await play(box, step, manifest);
      const items = itemsOf([
        inputOfText("-", readManifest(stringify(manifest, { version: "1.1", aliasDuplicateObjects: false }))),
      ]);
      const options = { flags: { manager: last.manager }, settings: {}, mode: MODES[last.how as keyof typeof MODES] };
      const [[{ analysis }], truth] = await Promise.all([
        checkItems(viewer, items, options),
        box.live(manifest).then((live) => askServer(box, last, manifest, live)),
      ]);
      const needsServer =
        analysis!.verdict === "unknown" || analysis!.findings.some(({ code }) => code === "unknown")
          ? "unknown"
          : truth.afterMerge && analysis!.verdict !== "invalid"
            ? "server-only"
            : undefined;
      if (!needsServer) compare(analysis!, truth);
      else {
        if (needsServer === "server-only" && last.how !== "client-side")
          compare(analysis!, {
            verdict: analysis!.verdict === "create" ? "create" : truth.clashes.length > 0 ? "overwrite" : "applies",
            clashes: truth.clashes,
          });
        // Where the local answer stops, `--server` must go on, if there is a request that it can make.
        const confirmed = (await confirm(admin, analysis!)).analysis;
        if (confirmed.stage === "confirmed") compare(confirmed, { ...truth, removals: undefined });
      }
      tally[needsServer ?? truth.verdict]++;
      if (truth.removals?.required.length) tally["with-removals"]++;
      tally.total++;
      onScenario?.(tally);
    } finally {
      const url = await box.urlOf(manifest);
      const { body } = await box.api.send("DELETE", url);
      if (body.metadata?.finalizers) await box.api.send("PATCH", url, { metadata: { finalizers: null } }, "merge");
    }
  }

  const of = (kinds: typeof BUILT_IN_KINDS) => fc.oneof(...kinds.map(scenariosOf));
  const scenarios = fc.oneof(
    { weight: 2, arbitrary: of(BUILT_IN_KINDS) },
    { weight: 1, arbitrary: of(custom.map(({ kind }) => kind)) },
  );
  let failed: number | undefined;
  const workers = Array.from({ length: WORKERS }, async (_, worker) => {
    const property = fc.asyncProperty(scenarios, async (scenario) => {
      // After the first failure, the other workers leave the server to the shrinking.
      if ((failed ?? worker) !== worker) return;
      await check(scenario).catch((error) => {
        failed ??= worker;
        throw error;
      });
    });
    const details = await fc.check(property, {
      seed: seed * WORKERS + worker,
      numRuns: Math.floor((runs + worker) / WORKERS),
      unbiased: true,
    });
    if (!details.failed || failed !== worker) return;
    const scenario = details.counterexample![0];
    const schema = custom.find(({ kind }) => kind.apiVersion === scenario.last.body.apiVersion)?.crd.spec.versions[0];
    const steps = [...scenario.history, scenario.last].map(
      ({ how, manager, body }) => `${how} as ${manager}: ${JSON.stringify(body)}`,
    );
    throw new Error(
      [
        `Disagreement with seed ${seed}, shrunk ${details.numShrinks} times:`,
        ...steps,
        ...(schema ? [JSON.stringify(schema)] : []),
        (details.errorInstance as Error).message,
      ].join("\n"),
    );
  });
  const results = await Promise.allSettled(workers);
  [viewer, admin].forEach((cluster) => cluster.close());
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return tally;
}
