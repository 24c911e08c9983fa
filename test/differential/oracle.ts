// What the server does, read from its dry runs. Nothing here predicts, and nothing is shared with the product.
import { isDeepStrictEqual } from "node:util";
import type { Sandbox } from "../support/sandbox";
import { kubectlApply, type Step } from "./scenario";

export interface Truth {
  verdict: "create" | "applies" | "conflict" | "overwrite" | "invalid";

  message?: string;
  /** Each as "path manager". */
  clashes: string[];
  /** Undefined where the server refuses even the forced apply. */
  removals?: { required: string[]; allowed: string[] };
  /** The object that the dry run returned. */
  result?: any;
  /** What becomes of the pods' service account. It `survives` if it stays although the applier has dropped it. */
  account?: "changes" | "stays" | "survives";
}

export const ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration";
// kubectl and the server rewrite these by themselves on every change.
const REWRITTEN = [`f:${ANNOTATION}`, "f:deprecated.daemonset.template.generation"];
// The server keeps these two equal, so a file that sets one sets both.
const ACCOUNT = ["f:serviceAccountName", "f:serviceAccount"];
type Keys = string[];

function membersOf(tree: any, above: Keys = []): Keys[] {
  const own = above.length > 0 && (Object.keys(tree).length === 0 || "." in tree) ? [above] : [];
  return [...own, ...Object.keys(tree).flatMap((key) => (key === "." ? [] : membersOf(tree[key], [...above, key])))];
}

function spelled(keys: Keys): string {
  const pairs = (json: string) =>
    Object.entries(JSON.parse(json)).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return keys
    .map((key) =>
      key[0] === "f"
        ? `.${key.slice(2)}`
        : key[0] === "v"
          ? `[=${key.slice(2)}]`
          : `[${pairs(key.slice(2)).join(",")}]`,
    )
    .join("");
}

const DEFAULT_KEYS: Record<string, string> = { protocol: "TCP", scheme: "http" };

function lookUp(value: any, [key, ...rest]: Keys): any {
  if (key === undefined || value === undefined) return value;
  if (typeof value !== "object" || value === null) return undefined;
  if (key[0] === "f") return lookUp(Object.hasOwn(value, key.slice(2)) ? value[key.slice(2)] : undefined, rest);
  const wanted = JSON.parse(key.slice(2));
  const matches = (item: any) =>
    key[0] === "v"
      ? item === wanted
      : Object.keys(wanted).every((name) => (item[name] ?? DEFAULT_KEYS[name]) === wanted[name]);
  return lookUp(value.find(matches), rest);
}

const entriesOf = (object: any): any[] => object.metadata.managedFields ?? [];
const ownedIn = (entries: any[]) => entries.flatMap((entry) => membersOf(entry.fieldsV1));
const prefixes = (keys: Keys) => keys.map((_, end) => keys.slice(0, end + 1));
const isEmpty = (value: any) =>
  value === undefined || value === null || (typeof value === "object" && Object.values(value).every(isEmpty));

export function isWithin(path: string, parent: string): boolean {
  return path.startsWith(parent) && /^$|^[.[]/.test(path.slice(parent.length));
}

/** Owned fields that vanish, though the manifest sets neither them nor anything above them to a value of its own. */
function vanished(live: any, result: any, manifest: any): Keys[] {
  const isReplaced = (keys: Keys) =>
    prefixes(keys).some((prefix) => {
      const [written, stored] = [lookUp(manifest, prefix), lookUp(live, prefix)];
      return (
        written !== undefined &&
        (typeof written !== "object" || written === null
          ? prefix.length === keys.length || written !== null
          : Array.isArray(written) !== Array.isArray(stored))
      );
    });
  const owned = ownedIn(entriesOf(live));
  const innermost = owned.filter(
    (keys) => !owned.some((other) => other.length > keys.length && keys.every((key, i) => other[i] === key)),
  );
  return innermost.filter(
    (keys) =>
      !isEmpty(lookUp(live, keys)) &&
      lookUp(result, keys) === undefined &&
      lookUp(manifest, keys) === undefined &&
      !isReplaced(keys),
  );
}

async function serverSide(box: Sandbox, { how, manager }: Step, manifest: any, live: any): Promise<Truth> {
  const url = `${await box.urlOf(manifest)}?dryRun=All&fieldValidation=Strict&fieldManager=${manager}`;
  const plain = await box.api.send("PATCH", url, manifest, "apply");
  const causes: any[] = (plain.body.details?.causes ?? []).filter(
    (cause: any) => cause.reason === "FieldManagerConflict",
  );
  const clashes = [...new Set(causes.map(({ field, message }) => `${field} ${/"(.*?)"/.exec(message)![1]}`))];
  const forced = clashes.length > 0 ? await box.api.send("PATCH", `${url}&force=true`, manifest, "apply") : plain;
  if (forced.status >= 300) {
    if (clashes.length > 0 && how === "apply") return { verdict: "conflict", clashes };
    return { verdict: "invalid", clashes, message: forced.body.message };
  }
  if (!live) return { verdict: "create", clashes };
  const result = forced.body;
  const kept = new Set(ownedIn(entriesOf(result)).flatMap(prefixes).map(spelled));
  const mine = entriesOf(live).filter(
    (entry) => entry.manager === manager && entry.operation === "Apply" && !entry.subresource,
  );
  const released = ownedIn(mine).filter((keys) => lookUp(live, keys) !== undefined && !kept.has(spelled(keys)));
  const changed = released.filter(
    (keys) => !isDeepStrictEqual(lookUp(live, keys), lookUp(result, keys)) && !vanishesByShape(keys),
  );
  const allowed = ownedIn(mine)
    .flatMap(prefixes)
    .filter((keys) => lookUp(live, keys) !== undefined && !kept.has(spelled(keys)))
    .map(spelled);
  const verdict = clashes.length === 0 ? "applies" : how === "apply" ? "conflict" : "overwrite";
  return {
    verdict,
    clashes,
    result,
    removals: { required: [...changed, ...vanished(live, result, manifest)].map(spelled), allowed },
  };

  // Where the manifest puts a scalar in place of a map, the map's content goes by a change, not by a removal.
  function vanishesByShape(keys: Keys): boolean {
    return prefixes(keys.slice(0, -1)).some((prefix) => {
      const written = lookUp(manifest, prefix);
      return (
        written !== undefined &&
        written !== null &&
        (typeof written !== "object" || Array.isArray(written) !== Array.isArray(lookUp(live, prefix)))
      );
    });
  }
}

async function clientSide(box: Sandbox, { manager }: Step, manifest: any, live: any): Promise<Truth> {
  const { code, stdout, stderr } = await kubectlApply(
    box,
    manifest,
    "--dry-run=server",
    "-ojson",
    "--show-managed-fields",
  );
  if (code !== 0) {
    return { verdict: "invalid", clashes: [], message: stderr.slice(-2000) };
  }
  const result = JSON.parse(stdout);
  if (!live) return { verdict: "create", clashes: [], result };
  // kubectl's patch can delete a list item that the file still has. What is inside is then removed, not overwritten.
  const isLostItem = (keys: Keys) =>
    keys.at(-1)![0] === "k" && lookUp(live, keys) !== undefined && lookUp(result, keys) === undefined;
  const changes = (keys: Keys) => !isDeepStrictEqual(lookUp(live, keys), lookUp(result, keys));
  const stillOwned = (entry: any) =>
    new Set(
      ownedIn(
        entriesOf(result).filter(
          (other) =>
            other.manager === entry.manager &&
            other.operation === entry.operation &&
            other.subresource === entry.subresource,
        ),
      ).map(spelled),
    );
  // A granular map or list that the file empties loses its content, which is a removal and no overwrite.
  const isEmptied = (keys: Keys) =>
    isEmpty(lookUp(manifest, keys)) &&
    ownedIn(entriesOf(live)).some((other) => other.length > keys.length && keys.every((key, i) => other[i] === key));
  const clashes = entriesOf(live)
    .filter((entry) => entry.manager !== manager)
    .flatMap((entry) =>
      membersOf(entry.fieldsV1)
        .filter(
          (keys) =>
            changes(keys) &&
            !isEmptied(keys) &&
            !prefixes(keys).some(isLostItem) &&
            (lookUp(manifest, keys) ?? null) !== null &&
            !stillOwned(entry).has(spelled(keys)),
        )
        .map((keys) => `${spelled(keys)} ${entry.manager}`),
    );
  const original = JSON.parse(live.metadata.annotations?.[ANNOTATION] ?? "{}");
  const everyPath = ownedIn(entriesOf(live)).flatMap(prefixes);
  const viaStringData = (keys: Keys) =>
    keys[0] === "f:data" && keys.length === 2 && lookUp(manifest.stringData, keys.slice(1)) !== undefined;
  const viaAlias = (keys: Keys) =>
    ACCOUNT.includes(keys.at(-1)!) &&
    ACCOUNT.some((name) => lookUp(manifest, [...keys.slice(0, -1), name]) === lookUp(result, keys));
  const unset = everyPath.filter(
    (keys) => !viaStringData(keys) && (lookUp(manifest, keys) ?? null) === null && lookUp(live, keys) !== undefined,
  );
  const reset = unset.filter(
    (keys) =>
      typeof lookUp(live, keys) !== "object" &&
      changes(keys) &&
      lookUp(result, keys) !== undefined &&
      !REWRITTEN.includes(keys.at(-1)!) &&
      !viaAlias(keys),
  );
  const lostItems = everyPath.filter(isLostItem);
  // In the same way, it can give a field of one item the value that the file has for another.
  const mixedUp = everyPath.filter(
    (keys) =>
      keys.some((key) => key[0] === "k") &&
      lookUp(manifest, keys) !== undefined &&
      changes(keys) &&
      !isDeepStrictEqual(lookUp(manifest, keys), lookUp(result, keys)) &&
      sharesMergeKey(keys, [live, original, manifest]),
  );
  const agreedOn = mixedUp.filter(
    (keys) => typeof lookUp(live, keys) !== "object" && lookUp(manifest, keys) === lookUp(live, keys),
  );
  // Unowned fields have no spelling here, so for those the report is held against the values instead.
  const allowed = unset
    .filter((keys) => changes(keys) || lookUp(original, keys) !== undefined || lookUp(manifest, keys) === null)
    .map(spelled);
  return {
    verdict: clashes.length > 0 ? "overwrite" : "applies",
    clashes: [...new Set(clashes)],
    result,
    removals: {
      required: [...vanished(live, result, manifest), ...reset, ...lostItems, ...agreedOn].map(spelled),
      allowed: [...allowed, ...mixedUp.map(spelled), ...goneOrChanged(live, result, original, manifest)],
    },
  };
}

/** Whether the path leads through a list item whose number or name another item has too, in one of the objects. */
function sharesMergeKey(keys: Keys, objects: any[]): boolean {
  const idOf = (item: any) => item.port ?? item.containerPort ?? item.name;
  return prefixes(keys)
    .filter((prefix) => prefix.at(-1)![0] === "k")
    .some((prefix) => {
      const id = idOf(JSON.parse(prefix.at(-1)!.slice(2)));
      const lists = objects.map((object) => lookUp(object, prefix.slice(0, -1)) ?? []);
      return lists.some((list) => list.filter((item: any) => idOf(item) === id).length > 1);
    });
}

/** The spelled paths, as far as maps go, of live values that the file does not set and that change or were last applied. */
function goneOrChanged(live: any, result: any, original: any, written: any, above = ""): string[] {
  if (typeof live !== "object" || live === null) return [];
  const children: [string, Keys][] = Array.isArray(live)
    ? live.flatMap((item) => itemKeys(item).map((key): [string, Keys] => [spelled([key]), [key]]))
    : Object.keys(live).map((name) => [`.${name}`, [`f:${name}`]]);
  return children.flatMap(([step, keys]) => {
    const [before, after, recorded, now] = [live, result, original, written].map((value) =>
      Array.isArray(value) === Array.isArray(live) ? lookUp(value, keys) : undefined,
    );
    const isLost =
      (Array.isArray(live) && after === undefined) ||
      now === null ||
      (now === undefined && (recorded !== undefined || !isDeepStrictEqual(before, after)));
    return [...(isLost ? [above + step] : []), ...goneOrChanged(before, after, recorded, now, above + step)];
  });
}

/** The ways in which the generated kinds identify a list item. */
function itemKeys(item: any): string[] {
  if (typeof item !== "object" || item === null) return [`v:${JSON.stringify(item)}`];
  const identities = [["name"], ["port", "protocol"], ["containerPort", "protocol"], ["port", "scheme"]].filter(
    (names) => names.every((name) => name in item),
  );
  return identities.map((names) => `k:${JSON.stringify(Object.fromEntries(names.map((name) => [name, item[name]])))}`);
}

function podSpecOf(object: any): any {
  return (object?.spec?.jobTemplate ?? object)?.spec?.template?.spec ?? {};
}

/** Whether the last apply by this manager named an account, which this one takes back. */
function dropsAccount({ how, manager }: Step, manifest: any, live: any): boolean {
  const names = (object: any) => Boolean(podSpecOf(object).serviceAccountName || podSpecOf(object).serviceAccount);
  if (names(manifest)) return false;
  if (how === "client-side") return names(JSON.parse(live.metadata.annotations?.[ANNOTATION] ?? "{}"));
  const mine = entriesOf(live).filter((entry) => entry.manager === manager && entry.operation === "Apply");
  return ownedIn(mine).some((keys) => ACCOUNT.includes(keys.at(-1)!));
}

export async function askServer(box: Sandbox, step: Step, manifest: any, live: any): Promise<Truth> {
  const truth = await (step.how === "client-side" ? clientSide : serverSide)(box, step, manifest, live);
  const account = podSpecOf(live).serviceAccountName;
  if (!account || !truth.removals) return truth;
  if (podSpecOf(truth.result).serviceAccountName !== account) return { ...truth, account: "changes" };
  const allowed = truth.removals.allowed.filter((path) => !isAccount(path));
  const survives = account !== "default" && dropsAccount(step, manifest, live);
  return { ...truth, removals: { ...truth.removals, allowed }, account: survives ? "survives" : "stays" };
}

export function isAccount(path: string): boolean {
  return ACCOUNT.some((name) => path.endsWith(spelled([name])));
}
