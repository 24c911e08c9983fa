// What an Application's AppProject permits. If it forbids one object, Argo CD syncs nothing.
import { Cron } from "croner";
import { tried } from "../../../base/errors";
import { nonEmpty, type JsonObject } from "../../../base/json";
import { quoted } from "../../../base/wording";
import { ClusterError, unlessFailed, attempt } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { groupKindOf, identityOfObject, nameOf, splitApiVersion } from "../../../fields/identity";
import type { Hold } from "../../source";
import { uncheckedFrom, unmodelled, type Unchecked } from "../../unchecked";
import { typeIn, type Catalog } from "../catalog";
import type { Reference } from "../definition";
import { IN_CLUSTER, isInCluster } from "./destination";
import { sourcesOf } from "./parts";
import { matches, matchesPath } from "./patterns";
import type { ArgoSettings } from "./settings";
import { decodeApplication, decodeProject, type ProjectSpec } from "./specs";

const APP_PROJECT = typeIn("argoproj.io", "AppProject");
const NOTHING_IS_SYNCED = "Argo CD then syncs nothing of this Application.";

export interface Permits {
  /** Why the whole Application is refused. */
  readonly refusals: readonly string[];
  /** `manifest` has a namespace only if its kind does. */
  readonly refusalsOf?: (manifest: JsonObject) => string[];
  readonly hold?: Hold;
  readonly unchecked?: Unchecked;
}

export function projectOf(application: JsonObject, home: string): Reference {
  return { type: APP_PROJECT, namespace: home, name: decodeApplication(application).spec.project ?? "default" };
}

/** `isProven` is set where Argo CD has accepted these very sources, which a repository's Secret can permit too. */
export async function permitsFor(
  application: JsonObject,
  {
    settings,
    catalog,
    hub,
    isProven,
  }: { settings: ArgoSettings; catalog: Catalog; hub: ClusterReader; isProven: boolean },
): Promise<Permits> {
  const reference = projectOf(application, settings.namespace);
  const subject = `the AppProject ${quoted(reference.name)}`;
  const [found, served] = await Promise.all([catalog.find(hub, reference), attempt(hub.resources())]);
  // The default project permits everything unless someone has changed it, so to read it is an optional permission.
  const unread = (unchecked: Unchecked): Permits => ({
    refusals: [],
    unchecked:
      reference.name === "default" && unchecked.cause !== "request" ? undefined : { ...unchecked, needsChange: true },
  });
  if (found instanceof ClusterError) return unread(uncheckedFrom(found, `what ${subject} permits`));
  const { spec, problem } = decodeProject(found?.value ?? {});
  const isKnownToLack = settings.isFound && unlessFailed(served)?.some((one) => groupKindOf(one) === APP_PROJECT);
  if (!found && isKnownToLack)
    return {
      refusals: [
        `Its Application names ${subject}, which does not exist. ${NOTHING_IS_SYNCED} Create it, or correct spec.project.`,
      ],
    };
  if (!found || problem !== undefined || settings.hasGlobalProjects)
    return unread(unmodelled(`what ${subject} permits`));

  const forbids = (what: string, key: string): string =>
    `Argo CD refuses this, because ${subject} does not permit ${what}. ${NOTHING_IS_SYNCED} Change the project's ${key}.`;
  const ofNamespace = (namespace: string): string[] =>
    permitsDestination(spec, application, namespace)
      ? []
      : [forbids(`the namespace ${quoted(namespace)} of this cluster`, "destinations")];
  const foreign = isProven
    ? undefined
    : sourcesOf(application).find(({ repoURL = "" }) => !permitsRepository(spec, repoURL));
  const { namespace } = decodeApplication(application).spec.destination;
  return {
    refusals: [
      ...(foreign ? [forbids("the Application's repository", "sourceRepos")] : []),
      ...ofNamespace(namespace ?? ""),
    ],
    refusalsOf(manifest) {
      const identity = identityOfObject(manifest);
      const isListed = (list: ProjectSpec["clusterResourceWhitelist"]): boolean =>
        list.some(
          ({ group, kind, name = "*" }) =>
            matches(group, splitApiVersion(identity.apiVersion).group) &&
            matches(kind, identity.kind) &&
            matches(name, identity.name),
        );
      const scope = identity.namespace === undefined ? "cluster" : "namespace";
      const [allowed, denied] = [spec[`${scope}ResourceWhitelist`], spec[`${scope}ResourceBlacklist`]];
      const kind = `the kind ${identity.kind}`;
      if (isListed(denied)) return [forbids(kind, `${scope}ResourceBlacklist`)];
      if (!isListed(allowed) && (scope === "cluster" || allowed.length > 0))
        return [forbids(kind, `${scope}ResourceWhitelist`)];
      return identity.namespace === undefined || identity.namespace === namespace
        ? []
        : ofNamespace(identity.namespace);
    },
    hold: windowHold(spec, application, subject),
  };
}

/** A pattern that starts with `!` matches all else, and forbids what it names. */
function fits(pattern: string, text: string | undefined, match = matches): boolean {
  if (text === undefined) return pattern !== "";
  return pattern.startsWith("!") ? !match(pattern.slice(1), text) : match(pattern, text);
}

/** Of another cluster, only the name or the address is known. The other is taken to fit. */
function clusterOf(application: JsonObject): { name?: string; server?: string } {
  const { name, server } = decodeApplication(application).spec.destination;
  return isInCluster(application) ? IN_CLUSTER : { name, server: nonEmpty(server) };
}

function permitsDestination({ destinations }: ProjectSpec, application: JsonObject, namespace: string): boolean {
  const cluster = clusterOf(application);
  const verdicts = destinations.map((one) => {
    const [byName, byServer] = [fits(one.name, cluster.name), fits(one.server, cluster.server)];
    const byNamespace = fits(one.namespace, namespace);
    if ((byName || byServer) && byNamespace) return "permits";
    const denies =
      (!byName && one.name.startsWith("!")) ||
      (!byServer && one.server.startsWith("!") && byNamespace) ||
      (!byNamespace && one.namespace.startsWith("!") && byServer);
    return denies ? "denies" : "silent";
  });
  return verdicts.includes("permits") && !verdicts.includes("denies");
}

function permitsRepository({ sourceRepos }: ProjectSpec, url: string): boolean {
  const plain = (text: string): string =>
    text
      .trim()
      .toLowerCase()
      .replace(/\.git$/, "")
      .replace(/^(!?)(?:ssh:\/\/)?([\w.-]+@[^/:]+):?\/?/, "$1$2/");
  const match = (pattern: string, text: string): boolean =>
    pattern === "*" || pattern === text || matchesPath(pattern, text);
  const isFitting = (pattern: string): boolean => fits(plain(pattern), plain(url), match);
  return sourceRepos.some(isFitting) && sourceRepos.filter((one) => one.startsWith("!")).every(isFitting);
}

const MILLISECONDS_IN: Readonly<Record<string, number | undefined>> = { h: 3_600_000, m: 60_000, s: 1000 };

function windowHold({ syncWindows }: ProjectSpec, application: JsonObject, subject: string): Hold | undefined {
  const { name, server } = clusterOf(application);
  const own = {
    applications: [nameOf(application)],
    namespaces: [decodeApplication(application).spec.destination.namespace],
    clusters: [name, server],
  };
  const windows = syncWindows.filter((window) => {
    const keys = (["applications", "namespaces", "clusters"] as const).filter((key) => window[key].length > 0);
    const isNamed = (key: (typeof keys)[number]): boolean =>
      window[key].some((pattern) => own[key].some((text) => text !== undefined && matches(pattern, text)));
    return window.andOperator ? keys.length > 0 && keys.every(isNamed) : keys.some(isNamed);
  });
  const isOpen = ({ schedule, duration, timeZone = "UTC" }: ProjectSpec["syncWindows"][number]): boolean => {
    const length = Array.from(duration.matchAll(/([\d.]+)([hms])/g)).reduce(
      (sum, [, amount, unit = ""]) => sum + Number(amount) * (MILLISECONDS_IN[unit] ?? 0),
      0,
    );
    const start = tried(() => new Cron(schedule, { timezone: timeZone }).nextRun(new Date(Date.now() - length)));
    return (start?.getTime() ?? Infinity) <= Date.now();
  };
  const [allowing, denying] = [
    windows.filter(({ kind }) => kind === "allow"),
    windows.filter(({ kind }) => kind === "deny"),
  ];
  if (!denying.some(isOpen) && (allowing.length === 0 || allowing.some(isOpen))) return undefined;
  return {
    because: `The sync windows of ${subject} do not permit a sync at this time. The change waits until they do.`,
    until: "once a sync window permits it",
  };
}
