// An ApplicationSet as a source. It sends no object of its own: it defines Applications, and deletes those that it no longer does.
import { arrayAt, equal, field, objectAt, type JsonObject } from "../../../../base/json";
import { cached, once, perObject } from "../../../../base/memo";
import { quoted } from "../../../../base/wording";
import { attempt, ClusterError, unlessFailed } from "../../../../cluster/failure";
import type { ClusterReader } from "../../../../cluster/reader";
import { groupKindOf, identityOfObject, nameOf, namespaceOf, qualifiedName } from "../../../../fields/identity";
import { textsIn } from "../../../../fields/secret";
import { ancestorsOf, displayPath, includesPath, isInside } from "../../../../system/paths";
import { KUBECTL_RULES } from "../../../kubectl/rules";
import { NotAtHand, SourceError } from "../../../program";
import type { Build, Definition, Pruning, Source } from "../../../source";
import { NO_CHANGES, type Changes } from "../../../source-file";
import { uncheckedFrom, type Unchecked } from "../../../unchecked";
import { readLive, typeIn, type Catalog } from "../../catalog";
import { controlledSource, refusingFaults, type Controller } from "../../controller";
import { keyOf, liveDefinition, referenceTo, twinOf } from "../../definition";
import { isThisRepository } from "../../repository";
import { onlyByController } from "../../rules";
import { uncheckedKeys, unclaimedKeys } from "../../settings";
import { ARGO_APPLICATION, pathsOfApplication } from "../application";
import { registeredClusters } from "../destination";
import { APPLICATION_SET_KEYS, decodeApplicationSet } from "../specs";
import { generate, type Generation } from "./generators";
import { fillPlain, goFiller } from "./templates";

const TITLE = "Argo CD ApplicationSet";
const MANAGER = "argocd-applicationset-controller";

export const ARGO_APPLICATION_SET: Controller = {
  type: typeIn("argoproj.io", "ApplicationSet"),
  kind: "argocd-set",
  title: TITLE,
  usualNamespace: "argocd",
  isOptional: true,
  hasDeployed: isOwnedBy,
  onDeletion: async (set, reader) => ({
    dropped: (await ownedBy(set, reader)).map(identityOfObject),
    spares: () => false,
  }),
  resolve: refusingFaults(TITLE, async (definition, catalog, hub) => {
    const { value } = definition;
    const { repository } = catalog;
    // A cluster may have many sets that have nothing to do with this repository, and filling in each can start Helm.
    const mayBeOurs =
      definition.files().length > 0 ||
      textsIn(value.spec).some((text) => /[:@]/.test(text) && isThisRepository(repository, text, "."));
    const expansion = mayBeOurs
      ? await cached(expansionsOf(catalog), definition, () => expand(definition, catalog, hub))
      : undefined;
    const { applications = [], owned = [], searched = [] } = expansion ?? {};
    const deployed = [...applications.map((one) => one.value), ...(unlessFailed(owned) ?? [])];
    const paths = [...new Set(deployed.flatMap((application) => pathsOfApplication(application, repository)))];
    const source = controlledSource(TITLE, definition, catalog, {
      path: folderAround(searched),
      deployer: {
        ...KUBECTL_RULES,
        isController: true,
        assumedApplier: () => ({ manager: MANAGER, mode: "client-side", inferred: true }),
      },
      writePolicy: onlyByController("Fieldwise does not apply what an ApplicationSet generates."),
      inputs: () => applications.flatMap((one) => one.files()),
      build: async (own) => buildSet(own, definition, expansion ?? (await expand(definition, catalog, hub)), hub),
      unmodelled: () => {
        const keys = unclaimedKeys(value.spec, decodeApplicationSet(value).spec);
        return Promise.resolve(uncheckedKeys(keys, APPLICATION_SET_KEYS, `the ${TITLE} ${qualifiedName(value)}`));
      },
    });
    return { paths, source, problem: decodeApplicationSet(value).problem };
  }),
};

function isOwnedBy(set: JsonObject, application: JsonObject): boolean {
  const isSet = (owner: JsonObject): boolean => owner.kind === "ApplicationSet" && owner.name === nameOf(set);
  const owners = arrayAt(application, "metadata", "ownerReferences").map((owner) => objectAt(owner));
  return namespaceOf(application) === namespaceOf(set) && owners.some(isSet);
}

/** Rejects with a ClusterError. */
async function ownedBy(set: JsonObject, hub: ClusterReader): Promise<JsonObject[]> {
  const resource = (await hub.resources()).find((served) => groupKindOf(served) === ARGO_APPLICATION.type);
  const all = resource ? await hub.list({ resource, namespace: namespaceOf(set) }) : [];
  return all.filter((application) => isOwnedBy(set, application));
}

function folderAround(folders: readonly string[]): string | undefined {
  const [first] = folders;
  return first && [first, ...ancestorsOf(first)].find((one) => folders.every((folder) => isInside(folder, one)));
}

interface Expansion {
  readonly applications: readonly Definition[];
  readonly owned: readonly JsonObject[] | ClusterError;
  readonly searched: readonly string[];
  /** Why `applications` are only the live ones. */
  readonly failure?: SourceError | ClusterError;
}

const expansionsOf = perObject<Catalog, Map<Definition, Promise<Expansion>>>(() => new Map());

async function expand(definition: Definition, catalog: Catalog, hub: ClusterReader): Promise<Expansion> {
  const searched: string[] = [];
  const owned = await attempt(ownedBy(definition.value, hub));
  const live = (unlessFailed(owned) ?? []).map(liveDefinition);
  const generated = (changed: Changes): Promise<Generated[]> =>
    definition
      .again(changed)
      .then((set) => applicationsOf(set, { catalog, hub, changed, onSearched: (folder) => searched.push(folder) }));
  try {
    const isUpdated = !/^create-(only|delete)$/.test(
      decodeApplicationSet(definition.value).spec.syncPolicy.applicationsSync ?? "",
    );
    const applications = (await generated(NO_CHANGES)).map(({ value, files }): Definition => {
      const frozen = isUpdated ? undefined : live.find((one) => keyOf(one.value) === keyOf(value));
      const all = [...definition.files(), ...files];
      const again: Definition["again"] = async (changed) =>
        [...changed.keys()].some((path) => includesPath(all, path))
          ? twinOf(
              value,
              (await generated(changed)).map((one) => one.value),
            )
          : value;
      return (
        frozen ?? { value, place: () => definition.place(), files: () => all, sites: () => definition.sites(), again }
      );
    });
    return { applications, owned, searched };
  } catch (error) {
    if (!(error instanceof SourceError || error instanceof ClusterError)) throw error;
    return { applications: live, owned, searched, failure: error };
  }
}

interface Generated {
  readonly value: JsonObject;
  readonly files: readonly string[];
}

const pathsOf = perObject(({ repository }: Catalog) =>
  once(async () => (await repository.files()).map((file) => displayPath(file, repository.root))),
);

async function applicationsOf(
  set: JsonObject,
  {
    catalog,
    hub,
    ...rest
  }: { readonly catalog: Catalog; readonly hub: ClusterReader } & Pick<Generation, "changed" | "onSearched">,
): Promise<Generated[]> {
  const { goTemplate: isGo, goTemplateOptions, generators, template, templatePatch } = decodeApplicationSet(set).spec;
  if (templatePatch !== undefined) throw new NotAtHand("Fieldwise does not follow its templatePatch.");
  const { repository, tools } = catalog;
  const generation: Generation = {
    ...rest,
    repository,
    isGo,
    fill: isGo ? goFiller(goTemplateOptions, tools) : fillPlain,
    paths: pathsOf(catalog),
    clusters: () => registeredClusters(namespaceOf(set), catalog, hub),
    isWorkTree: async (name) => !(await repository.revisions.pinOf({ kind: "name", name }, tools.since)),
  };
  const all = (await Promise.all(generators.map((entry) => generate(entry, generation)))).flat();
  const filled = await generation.fill(
    template,
    all.map(({ values }) => values),
  );
  const twice = filled.find((one, index) => filled.findIndex((other) => nameOf(other) === nameOf(one)) < index);
  if (twice)
    throw new SourceError(`It generates the Application ${quoted(nameOf(twice))} twice. Give each a name of its own.`);
  return filled.map((one, index) => {
    const metadata = { ...objectAt(one, "metadata"), namespace: namespaceOf(set) };
    const value = { apiVersion: "argoproj.io/v1alpha1", kind: "Application", metadata, spec: objectAt(one, "spec") };
    return { value, files: all[index]?.files ?? [] };
  });
}

async function buildSet(
  source: Source,
  definition: Definition,
  expansion: Expansion,
  hub: ClusterReader,
): Promise<Build> {
  const { applications, owned, failure, searched } = expansion;
  const { value } = definition;
  const subject = `the ${TITLE} ${qualifiedName(value)}`;
  if (failure instanceof SourceError && !(failure instanceof NotAtHand)) throw failure;
  const unchecked: Unchecked[] = owned instanceof ClusterError ? [uncheckedFrom(owned, `what ${subject} deletes`)] : [];
  if (failure instanceof ClusterError)
    unchecked.push(uncheckedFrom(failure, `which Applications ${subject} generates`));
  if (
    failure instanceof NotAtHand &&
    (searched.length > 0 || !equal(field(unlessFailed(await readLive(hub, referenceTo(value))), "spec"), value.spec))
  )
    unchecked.push({
      cause: "setting",
      what: `what a change to ${subject} deploys and deletes`,
      reason: `${failure.message} So it checks only the Applications that exist. Review the change by hand.`,
    });
  const keys = new Set(applications.map((one) => keyOf(one.value)));
  const keeps = /^create-(only|update)$/.test(decodeApplicationSet(value).spec.syncPolicy.applicationsSync ?? "");
  const pruning: Pruning = {
    dropped: (unlessFailed(owned) ?? []).filter((one) => !keeps && !keys.has(keyOf(one))).map(identityOfObject),
    spares: () => false,
    why: `The ${TITLE} ${qualifiedName(value)} no longer generates it. To keep its objects, first set syncPolicy.preserveResourcesOnDeletion there, and let Argo CD sync that.`,
    place: definition.place(),
  };
  return { source, inputs: [], skipped: [], unchecked, definitions: applications, pruning };
}
