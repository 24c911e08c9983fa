// A random repository that Argo CD deploys, the hand edits that follow, and one commit.
import { claim, configMap, deployment, service } from "../support/objects";
import { Dice } from "../upgrades/dice";

export interface App {
  name: string;
  folder: string;
  tool: "directory" | "kustomize" | "helm";
  syncOptions: string[];
  automated?: { prune?: boolean; selfHeal?: boolean; allowEmpty?: boolean };
  hasFinalizer: boolean;
  ignoresReplicas: boolean;
  revision: string;
  objects: any[];
}

export interface World {
  apps: App[];
  /** Set where an ApplicationSet makes the Applications, which then all have the settings of the first. */
  set?: { generator: "directories" | "list"; goTemplate: boolean; preserves: boolean; pattern: App };
  forbiddenKinds: string[];
}

export interface History {
  index: number;
  before: World;
  /** Arguments of kubectl. */
  handEdits: string[];
  after: World;
  edits: string[];
}

const OPTIONS = "argocd.argoproj.io/sync-options";
const RBAC = "rbac.authorization.k8s.io";
const rbac = (kind: string, name: string, rest: object) => ({
  apiVersion: `${RBAC}/v1`,
  kind,
  metadata: { name },
  ...rest,
});
const MAKERS: Record<string, (name: string) => any> = {
  ConfigMap: (name) => configMap({ mode: "calm", size: "1" }, name),
  Secret: (name) => ({ apiVersion: "v1", kind: "Secret", metadata: { name }, data: { token: "b25l" } }),
  Deployment: (name) => deployment({ name, container: { env: [{ name: "LEVEL", value: "1" }] } }),
  Service: (name) => service({ selector: { app: name } }, name),
  PersistentVolumeClaim: (name) => claim(name),
  Role: (name) => rbac("Role", name, { rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }] }),
  RoleBinding: (name) =>
    rbac("RoleBinding", name, {
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "view" },
      subjects: [{ apiGroup: RBAC, kind: "Group", name: "readers" }],
    }),
};
const MARKS = [
  { [OPTIONS]: "Prune=false" },
  { [OPTIONS]: "Delete=false" },
  { [OPTIONS]: "Force=true" },
  { [OPTIONS]: "Replace=true" },
  { [OPTIONS]: "Force=true,Replace=true" },
  { [OPTIONS]: "ServerSideApply=false" },
  { "helm.sh/resource-policy": "keep" },
];

const containerOf = (object: any) => object.spec.template.spec.containers[0];
const VALUE_EDITS: Record<string, ((object: any) => unknown)[]> = {
  ConfigMap: [(one) => (one.data.mode = "loud"), (one) => delete one.data.size, (one) => (one.data.added = "1")],
  Secret: [(one) => (one.data.token = "dHdv")],
  Deployment: [
    (one) => (one.spec.replicas = 3),
    (one) => (containerOf(one).image = "example.com/web:2"),
    (one) => delete containerOf(one).env,
    (one) => (one.spec.selector.matchLabels.tier = one.spec.template.metadata.labels.tier = "front"),
  ],
  Service: [(one) => (one.spec.ports[0].port = 81), (one) => (one.spec.selector.app = "other")],
  PersistentVolumeClaim: [
    (one) => (one.metadata.labels = { backup: "daily" }),
    (one) => (one.spec.accessModes = ["ReadWriteMany"]),
  ],
  Role: [(one) => one.rules[0].verbs.push("list"), (one) => (one.rules[0].resources = ["services"])],
  RoleBinding: [(one) => (one.roleRef.name = "edit"), (one) => (one.subjects[0].name = "auditors")],
};
const HAND_EDITS: Record<string, string[]> = {
  ConfigMap: ['patch ID --patch={"data":{"mode":"hotfix"}}', 'patch ID --patch={"data":{"note":"hand"}}', "delete ID"],
  Deployment: ["scale ID --replicas=7", "set image ID web=example.com/web:hotfix", "set env ID DEBUG=1"],
  Service: ["label ID incident=1"],
  Role: ["annotate ID incident=1"],
};

function objectOf(dice: Dice, name: string): any {
  const object = MAKERS[dice.pick([...Object.keys(MAKERS), "ConfigMap", "Deployment"])](name);
  if (dice.chance(0.25)) object.metadata.annotations = { ...dice.pick(MARKS) };
  return object;
}

function optionsOf(dice: Dice): string[] {
  const mode = dice.weighted<string[]>([5, []], [4, ["ServerSideApply=true"]], [1, ["Replace=true"]]);
  return [
    ...mode,
    ...["RespectIgnoreDifferences=true", "ApplyOutOfSyncOnly=true", "Force=true"].filter(() => dice.chance(0.2)),
  ];
}

function appOf(dice: Dice, name: string): App {
  let count = 0;
  return {
    name,
    folder: name,
    tool: dice.pick(["directory", "kustomize", "helm"] as const),
    syncOptions: optionsOf(dice),
    automated: dice.pick([
      undefined,
      undefined,
      {},
      { prune: true },
      { prune: true, selfHeal: true },
      { prune: true, allowEmpty: true },
    ]),
    hasFinalizer: dice.chance(0.6),
    ignoresReplicas: dice.chance(0.3),
    revision: dice.weighted([9, "main"], [1, "v1"]),
    objects: dice.several([2, 3, 4], () => objectOf(dice, `${name}-${count++}`)),
  };
}

type Edit = (world: World, app: App, dice: Dice) => unknown;
const takeOne = (app: App, dice: Dice) => app.objects.splice(app.objects.indexOf(dice.pick(app.objects)), 1);
/** Two automated syncs would race, and the order decides what is deleted. The player syncs by hand, in the worse order. */
const byHand = (...apps: App[]) => apps.forEach((app) => (app.automated = undefined));

const EDITS: [weight: number, name: string, edit: Edit, needsOwnDefinition?: true][] = [
  [
    10,
    "changes a value",
    (_, { objects }, dice) => {
      const object = dice.pick(objects);
      if (object) dice.pick(VALUE_EDITS[object.kind])(object);
    },
  ],
  [2, "adds an object", (_, app, dice) => app.objects.push(objectOf(dice, `${app.folder}-new`))],
  [4, "removes an object", (_, app, dice) => takeOne(app, dice)],
  [1, "removes every object", (_, app) => (app.objects = [])],
  [
    1,
    "marks an object",
    (_, { objects }, dice) => objects[0] && (objects[0].metadata.annotations = { ...dice.pick(MARKS) }),
  ],
  [
    1,
    "skips an object",
    (_, { objects }) => objects[0] && (objects[0].metadata.annotations = { "argocd.argoproj.io/hook": "Skip" }),
  ],
  // An Application that heals itself would sync for ever.
  [
    1,
    "misspells a field",
    (world, app) =>
      app.objects[0] &&
      !(world.set?.pattern ?? app).automated?.selfHeal &&
      (app.objects[0].metadata.lables = { a: "1" }),
  ],
  [1, "forbids a kind", (world, { objects }) => objects[0] && world.forbiddenKinds.push(objects[0].kind)],
  [2, "deletes an Application", (world, app) => (world.apps = world.apps.filter((one) => one !== app))],
  [1, "adds an Application", (world, _, dice) => world.apps.push(appOf(dice, "extra"))],
  [2, "changes the sync options", (world, app, dice) => ((world.set?.pattern ?? app).syncOptions = optionsOf(dice))],
  [1, "moves the revision", (_, app) => (app.revision = app.revision === "main" ? "v1" : "main"), true],
  [1, "renames an Application", (_, app) => byHand(Object.assign(app, { name: `${app.name}-renamed` })), true],
  [
    1,
    "moves an object",
    (world, app, dice) => {
      const heir = world.apps[world.apps.indexOf(app) + 1];
      if (!heir) return;
      heir.objects.push(...takeOne(app, dice));
      byHand(app, heir);
    },
    true,
  ],
];

export function generateHistory(seed: number, index: number): History {
  const dice = new Dice(`${seed} ${index}`);
  const apps = dice.pick([["shop"], ["shop", "till"]]).map((name) => appOf(dice, name));
  const before: World = { apps, forbiddenKinds: [] };
  if (dice.chance(0.25)) {
    const generator = dice.pick(["directories", "list"] as const);
    before.set = {
      generator,
      goTemplate: dice.chance(0.5),
      preserves: dice.chance(0.25),
      pattern: { ...apps[0], revision: "main" },
    };
  }
  const editable = apps
    .filter((app) => !(before.set?.pattern ?? app).automated?.selfHeal)
    .flatMap(({ objects }) => objects.filter(({ kind }) => HAND_EDITS[kind]));
  const handEdits = editable
    .filter(() => dice.chance(0.3))
    .map(({ kind, metadata }) => dice.pick(HAND_EDITS[kind]).replace("ID", `${kind}/${metadata.name}`));

  const after = structuredClone(before);
  const possible = EDITS.filter(([, , , needsOwnDefinition]) => !(needsOwnDefinition && before.set));
  const drawn = dice.several([1, 2, 2, 3], () =>
    dice.weighted(...possible.map((row): [number, typeof row] => [row[0], row])),
  );
  const edits = [...new Set(drawn)].flatMap(([, name, edit]) => {
    const app = dice.pick(after.apps);
    if (app) edit(after, app, dice);
    return app ? [`${name} (${app.folder})`] : [];
  });
  return { index, before, handEdits, after, edits };
}
