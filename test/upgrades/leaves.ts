/** Values as JSON, by paths in the server's spelling. An atomic list or map is one leaf, and so is an empty map. */
export type Leaves = Map<string, string>;

const SERVER_FIELDS =
  /^\.(status|metadata\.(uid|resourceVersion|generation|creationTimestamp|managedFields|namespace))$/;
const ATOMIC_MAPS = [".spec.selector"];

/** The keys of each list that the chart's kinds merge by key. */
const LIST_KEYS: [RegExp, string[]][] = [
  [/\.(containers|env|rules)$/, ["name"]],
  [/\]\.ports$/, ["containerPort", "protocol"]],
  [/^\.spec\.ports$/, ["port", "protocol"]],
];

function spellKey(fields: [string, unknown][]): string {
  return `[${fields.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(",")}]`;
}

export function leavesOf(value: any, path = "", leaves: Leaves = new Map()): Leaves {
  if (value === null || SERVER_FIELDS.test(path)) return leaves;
  const keys = Array.isArray(value) && LIST_KEYS.find(([pattern]) => pattern.test(path))?.[1];
  const isMap = typeof value === "object" && !Array.isArray(value) && !ATOMIC_MAPS.includes(path);
  if (keys) {
    for (const item of value) {
      const fields = { protocol: "TCP", ...item };
      leavesOf(item, path + spellKey(keys.map((key) => [key, fields[key]])), leaves);
    }
  } else if (isMap && Object.keys(value).length > 0) {
    for (const [name, child] of Object.entries(value)) leavesOf(child, `${path}.${name}`, leaves);
  } else {
    leaves.set(path, JSON.stringify(value));
  }
  return leaves;
}

/** The paths that managers other than Helm own. */
export function ownedByOthers(object: any): Set<string> {
  const paths = new Set<string>();
  const visit = (fields: object, path: string) => {
    paths.add(path);
    for (const [key, child] of Object.entries(fields)) {
      if (key.startsWith("f:")) visit(child, `${path}.${key.slice(2)}`);
      if (key.startsWith("k:")) visit(child, path + spellKey(Object.entries(JSON.parse(key.slice(2)))));
    }
  };
  for (const { manager, fieldsV1 } of object.metadata.managedFields ?? []) if (manager !== "helm") visit(fieldsV1, "");
  return paths;
}

export function isAtOrUnder(path: string, parent: string): boolean {
  return path === parent || path.startsWith(`${parent}.`) || path.startsWith(`${parent}[`);
}

/** What the server fills in for the chart's kinds, by the field's name. */
const DEFAULTS: Record<string, unknown[]> = {
  replicas: [1],
  revisionHistoryLimit: [10],
  progressDeadlineSeconds: [600],
  type: ["RollingUpdate", "ClusterIP", "Opaque"],
  maxSurge: ["25%"],
  maxUnavailable: ["25%"],
  dnsPolicy: ["ClusterFirst"],
  restartPolicy: ["Always"],
  schedulerName: ["default-scheduler"],
  terminationGracePeriodSeconds: [30],
  imagePullPolicy: ["IfNotPresent"],
  terminationMessagePath: ["/dev/termination-log"],
  terminationMessagePolicy: ["File"],
  protocol: ["TCP"],
  sessionAffinity: ["None"],
  internalTrafficPolicy: ["Cluster"],
};

export function isDefault(path: string, json: string): boolean {
  const name = path.slice(path.lastIndexOf(".") + 1);
  if (name === "targetPort") return path.includes(`[port=${json},`);
  return DEFAULTS[name]?.includes(JSON.parse(json)) ?? false;
}
