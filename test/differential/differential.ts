import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { stringify } from "yaml";
import type { Analysis } from "../../server/src/check/analysis";
import { itemsOf } from "../../server/src/check/check";
import { planOf } from "../../server/src/check/plan/object-plan";
import { reportChange } from "../../server/src/check/report/report-change";
import { checkItems } from "../../server/src/check/run";
import { chooseContext, loadKubeconfig } from "../../server/src/cluster/kubeconfig/kubeconfig";
import { LiveCluster } from "../../server/src/cluster/live/live-cluster";
import { readManifest } from "../../server/src/manifest/manifest-file";
import { confirm } from "../../server/src/operations/dry-run/confirm";
import { compare as diff } from "../../server/src/operations/dry-run/diff";
import { inputOfText } from "../../server/src/sources/registry";
import { wrongChanges, type ListedChange } from "../support/real-changes";
import type { Sandbox } from "../support/sandbox";
import { BUILT_IN_KINDS } from "./built-in-kinds";
import { customKinds } from "./custom-kinds";
import { askServer, isAccount, isWithin, type Truth } from "./oracle";
import { compareResults } from "./results";
import { named, play, scenariosOf, type Scenario } from "./scenario";

export interface Options {
  seed: number;
  runs: number;
  crds: number;
  onlyClientSide?: boolean;
  /** Whether a disagreement is reduced to a small case, which takes many more scenarios. */
  shrink?: boolean;
  /** Lets a test damage what the prediction reads, to show that the comparison can fail. */
  tamper?: (viewer: LiveCluster) => void;
  onScenario?: (tally: Tally) => void;
  /** Gets the first disagreement as it was found, before the shrinking. */
  onDisagreement?: (description: string) => void;
}

/** How many scenarios ended in each way.  */
export type Tally = Record<
  | Truth["verdict"]
  | "unknown"
  | "with-removals"
  | "client-side"
  | "kept-account"
  | "total"
  | "plans"
  | "changes"
  | "changes not known",
  number
>;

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
  if (truth.account === "survives" || truth.account === "changes") {
    const survives = findings.some(({ code, path }) => code === "survives" && isAccount(path));
    deepStrictEqual({ survives }, { survives: truth.account === "survives" });
  }
  if (!truth.removals) return;
  const missed = truth.removals.required.filter((path) => !reported.some((parent) => isWithin(path, parent)));
  deepStrictEqual(
    { missed, invented: reported.filter((path) => !truth.removals!.allowed.includes(path)) },
    { missed: [], invented: [] },
  );
}

/** Plays generated histories on a real server, and holds each prediction against its dry run. Rejects with a shrunk case. */
export async function runDifferential(
  box: Sandbox,
  { seed, runs, crds, onlyClientSide, shrink = true, tamper, onScenario, onDisagreement }: Options,
): Promise<Tally> {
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

    "with-removals": 0,
    "client-side": 0,
    "kept-account": 0,
    plans: 0,
    changes: 0,
    "changes not known": 0,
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
      const live = await box.live(manifest);
      const [[checked], truth] = await Promise.all([
        checkItems(viewer, items, options),
        askServer(box, last, manifest, live),
      ]);
      const { analysis } = checked;
      const needsServer = analysis!.findings.some(({ code }) => code === "unknown");
      if (!needsServer) compare(analysis!, truth);
      if (!needsServer && live && truth.result) {
        const changes = JSON.parse(
          JSON.stringify((await planOf(checked)).changes.map((one) => reportChange(one, "/"))),
        );
        const subresources = custom.find(({ kind }) => kind.apiVersion === live.apiVersion)?.crd.spec.versions[0]
          .subresources;
        const hasStatus = !live.apiVersion.includes(".example.") || subresources?.status !== undefined;
        deepStrictEqual(wrongChanges(changes, live, truth.result, hasStatus), []);
        tally.plans++;
        tally.changes += changes.length;
        tally["changes not known"] += changes.filter(({ unknown }: ListedChange) => unknown).length;
      }
      if (last.how === "client-side") {
        const [{ analysis: confirmed, answer }, [diffed]] = await Promise.all([
          confirm(admin, analysis!),
          checkItems(admin, items, options).then((checked) => diff(admin, checked)),
        ]);
        compare(confirmed, truth);
        compare(diffed.checked.analysis!, truth);
        compareResults(answer?.result, diffed.change?.after, truth);
      } else if (needsServer) {
        // Where the local answer stops, `--server` must go on, if there is a request that it can make.
        const confirmed = (await confirm(admin, analysis!)).analysis;
        if (confirmed.stage === "confirmed") compare(confirmed, { ...truth, removals: undefined });
      }
      tally[needsServer ? "unknown" : truth.verdict]++;
      if (truth.removals?.required.length) tally["with-removals"]++;
      if (last.how === "client-side") tally["client-side"]++;
      if (truth.account === "survives") tally["kept-account"]++;
      tally.total++;
      onScenario?.(tally);
    } finally {
      const url = await box.urlOf(manifest);
      const { body } = await box.api.send("DELETE", url);
      if (body.metadata?.finalizers) await box.api.send("PATCH", url, { metadata: { finalizers: null } }, "merge");
    }
  }

  function describe({ history, last }: Scenario, error: Error): string {
    const schema = custom.find(({ kind }) => kind.apiVersion === last.body.apiVersion)?.crd.spec.versions[0];
    const steps = [...history, last].map(({ how, manager, body }) => `${how} as ${manager}: ${JSON.stringify(body)}`);
    const text = [...steps, ...(schema ? [JSON.stringify(schema)] : []), error.message].join("\n");
    return text.replace(/x{1000,}/g, ({ length }) => `(${length} times x)`);
  }

  const of = (kinds: typeof BUILT_IN_KINDS) => fc.oneof(...kinds.map((kind) => scenariosOf(kind, onlyClientSide)));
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
        if (failed === undefined) onDisagreement?.(describe(scenario, error));
        failed ??= worker;
        throw error;
      });
    });
    const details = await fc.check(property, {
      seed: seed * WORKERS + worker,
      numRuns: Math.floor((runs + worker) / WORKERS),
      unbiased: true,
      endOnFailure: !shrink,
    });
    if (!details.failed || failed !== worker) return;
    const description = describe(details.counterexample![0], details.errorInstance as Error);
    throw new Error(`Disagreement with seed ${seed}, shrunk ${details.numShrinks} times:\n${description}`);
  });
  const results = await Promise.allSettled(workers);
  [viewer, admin].forEach((cluster) => cluster.close());
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return tally;
}
