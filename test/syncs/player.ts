// Plays a history with the real Argo CD, and records the cluster before the commit, after automation, and after manual syncs.
import { setTimeout as sleep } from "node:timers/promises";
import { pressSync, publish, refresh } from "../controllers/argocd";
import { commit, initRepository, runIn } from "../controllers/replay";
import type { Sandbox } from "../support/sandbox";
import { definitionOf, rootOf, writeWorld } from "./files";
import type { History, World } from "./history";

/** By `Kind/name`. */
export type Objects = Record<string, any>;

export interface Played {
  report: any;
  exitCode: number;
  before: Objects;
  automated: Objects;
  after: Objects;
  /** By the name of each Application whose sync failed. */
  failures: Record<string, string>;
}

const OF_HISTORY = {
  "/api/v1": ["configmaps", "secrets", "services", "persistentvolumeclaims"],
  "/apis/apps/v1": ["deployments"],
  "/apis/rbac.authorization.k8s.io/v1": ["roles", "rolebindings"],
};
const OF_ARGO = { "/apis/argoproj.io/v1alpha1": ["applications", "applicationsets", "appprojects"] };
const SET_REFRESH = "argocd.argoproj.io/application-set-refresh";

async function listed(box: Sandbox, namespace: string, collections: Record<string, string[]>): Promise<any[]> {
  const lists = Object.entries(collections).flatMap(([root, resources]) =>
    resources.map(async (resource) => {
      const query = namespace === box.namespace ? "" : `?labelSelector=history=${box.namespace}`;
      const { apiVersion, kind, items } = await box.api.must(
        "GET",
        `${root}/namespaces/${namespace}/${resource}${query}`,
      );
      return items.map((item: any) => ({ apiVersion, kind: kind.replace(/List$/, ""), ...item }));
    }),
  );
  return (await Promise.all(lists)).flat();
}

/** The objects, once no sync is running, nothing is being deleted, and no definition has changed for a moment. */
async function atRest(box: Sandbox, home: string): Promise<Objects> {
  const isBusy = ({ metadata, operation }: any) =>
    operation || metadata.deletionTimestamp || metadata.annotations?.[SET_REFRESH];
  const versionsOf = (objects: any[]) => objects.map(({ metadata }) => metadata.resourceVersion).join();
  let earlier: any[] = [];
  for (let tries = 0; tries < 200; tries++, await sleep(400)) {
    const definitions = await listed(box, home, OF_ARGO);
    const isQuiet = versionsOf(earlier) === versionsOf(definitions) && !definitions.some(isBusy);
    const all = isQuiet ? [...definitions, ...(await listed(box, box.namespace, OF_HISTORY))] : [];
    if (isQuiet && !all.some(isBusy))
      return Object.fromEntries(all.map((one) => [`${one.kind}/${one.metadata.name}`, one]));
    earlier = definitions;
  }
  throw new Error(`Argo CD did not come to rest: ${JSON.stringify(earlier.find(isBusy))}`);
}

/** Pushes the work tree, syncs the root, and lets the ApplicationSet and the automated Applications act. */
async function push(box: Sandbox, home: string, { set, apps }: World): Promise<void> {
  await publish(box);
  const root = await pressSync(box, rootOf(box, home), true);
  if (root.phase !== "Succeeded") throw new Error(`The root did not sync: ${root.message}`);
  if (set) {
    // The repository server remembers the head of a branch for a second.
    await sleep(1000);
    await box.patch(definitionOf(box, home, "ApplicationSet", "set"), "argocd-server", {
      metadata: { annotations: { [SET_REFRESH]: "true" } },
    });
    await atRest(box, home);
  }
  for (const app of apps)
    if ((set?.pattern ?? app).automated) await refresh(box, definitionOf(box, home, "Application", app.name));
}

/** Presses Sync, with pruning. Nobody does that to get round the guard against emptying an automated Application. */
async function syncByHand(box: Sandbox, home: string, { set, apps }: World): Promise<Played["failures"]> {
  const failures: Played["failures"] = {};
  for (const app of apps) {
    const definition = definitionOf(box, home, "Application", app.name);
    const { prune, allowEmpty } = (set?.pattern ?? app).automated ?? {};
    const isEmpty = app.objects.every(({ metadata }) => metadata.annotations?.["argocd.argoproj.io/hook"]);
    if (isEmpty && prune && !allowEmpty && (set?.pattern ?? app).revision === "main") continue;
    const { phase, message } = await pressSync(box, definition, true);
    if (phase !== "Succeeded") failures[definition.metadata.name] = message;
  }
  return failures;
}

export async function play(hub: Sandbox, box: Sandbox, history: History): Promise<Played> {
  const home = hub.namespace;
  await initRepository(box);
  writeWorld(box, home, history.before);
  await commit(box);
  await runIn(box, "git", ["tag", "v1"]);
  await publish(box);
  await runIn(box, "git", [`--git-dir=${box.home}/origin.git`, "tag", "v1"]);
  await box.apply(rootOf(box, home), "argocd-server");
  try {
    await push(box, home, history.before);
    await atRest(box, home);
    await syncByHand(box, home, {
      ...history.before,
      apps: history.before.apps.filter((app) => !(history.before.set?.pattern ?? app).automated),
    });
    await atRest(box, home);
    // Where the first sync has failed, an object to edit may be missing.
    for (const edit of history.handEdits) await box.kubectl(edit).catch(() => undefined);
    const before = await atRest(box, home);
    writeWorld(box, home, history.after);
    const { report, code } = await box.plan("--context viewer");
    await push(box, home, history.after);
    const automated = await atRest(box, home);
    const failures = await syncByHand(box, home, history.after);
    return { report, exitCode: code, before, automated, failures, after: await atRest(box, home) };
  } finally {
    // Argo CD and Fieldwise would both read every earlier history's definitions.
    const left = await listed(box, home, OF_ARGO);
    for (const one of left.toSorted((a, b) => b.kind.length - a.kind.length)) {
      await box.api.send("PATCH", await box.urlOf(one), { metadata: { finalizers: null } }, "merge");
      await box.api.send("DELETE", await box.urlOf(one));
    }
  }
}
