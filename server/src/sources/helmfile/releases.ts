// Each release of a helmfile, as the source that `helmfile sync` deploys or uninstalls.
import { dirname, resolve } from "node:path";
import { arrayAt, dig, isObject, objectAt, stringAt, stringifyJson, stringsAt, textAt } from "../../base/json";
import type { JsonObject } from "../../base/json";
import { listOf, plainText, quoted } from "../../base/wording";
import { isZero } from "../../base/zero-values";
import { isOpaqueText } from "../../fields/opaque";
import { sha256 } from "../../system/digest";
import { isFile, withRealPaths } from "../../system/files";
import { displayPath, shownPath } from "../../system/paths";
import { helmDefaultsIn } from "../helm/flags";
import { helmRules } from "../helm/helm-rules";
import { releaseSource } from "../helm/release";
import { uninstall } from "../helm/uninstall";
import { type Upgrade } from "../helm/upgrade";
import { SourceError } from "../program";
import type { PartsSearch, Source } from "../source";
import { gapSource, objectlessSource, type Outward } from "../source-parts";
import { unmodelled, type Unchecked } from "../unchecked";
import { chartOf } from "./chart";
import { syncPolicyOf } from "./command";
import { buildStates, renderTemplates, SwitchedOff, type Helmfile, type State } from "./program";
import { filesOfEntry, inputsOf, placeOf, Unsupported, type Release } from "./release";
import { usesSecretStore, valuesOf } from "./release-values";
import { REBUILDING, unmodelledSettings } from "./settings";
import { isTemplate } from "./state-files";

export async function releasesOf(helmfile: Helmfile, search: PartsSearch): Promise<Source[]> {
  const { disk, flags } = helmfile;
  const states = await buildStates(helmfile, search.tools);
  const chosen = flags.findLast((flag) => flag.startsWith("--environment="))?.replace(/.*?=/, "");
  const environment = chosen ?? textAt(search.tools.env.HELMFILE_ENVIRONMENT) ?? "default";
  const releases = states.flatMap((state) =>
    arrayAt(state.value, "releases")
      .filter(isObject)
      .filter((release) => isEnabled(release, state))
      .map((release): Release => {
        const settings = { ...objectAt(state.value, "helmDefaults"), ...release };
        const named =
          release.installed === false
            ? []
            : stringsAt(release, "values").flatMap((entry) => filesOfEntry(helmfile, state, release, entry));
        const files = named.filter((file) => isTemplate(file) && isFile(disk, file));
        return { helmfile, states, state, release, settings, environment, files };
      }),
  );
  if (releases.length === 0)
    throw new SourceError(
      `${shownPath(helmfile.path)} has no release in the environment ${quoted(environment)}. Choose another environment or selector.`,
    );
  const outputs = await renderTemplates(helmfile, releases, search.tools);
  return releases.map((release, index) => sourceOf(release, outputs[index] ?? [], search));
}

function isEnabled(release: JsonObject, { value }: State): boolean {
  const condition = textAt(release, "condition");
  return condition === undefined || dig(value, "renderedvalues", ...condition.split(".")) === true;
}

function sourceOf(release: Release, outputs: readonly string[], { tools, namespaceIn }: PartsSearch): Source {
  const { helmfile, state, settings, environment } = release;
  const defaults = helmDefaultsIn(tools.env);
  // helmfile has put the context of helmDefaults into each release, which so wins over that of the environment.
  const context =
    textAt(release.release, "kubeContext") ??
    textAt(state.value, "environments", environment, "kubeContext") ??
    defaults.context;
  const name = {
    release: stringAt(settings, "name") ?? "",
    namespace: textAt(settings, "namespace") ?? defaults.namespace ?? namespaceIn(context),
  };
  const outward: Outward = {
    id: `helmfile ${context ?? ""} ${name.namespace}/${name.release} ${sha256(stringifyJson([state.path, settings, [...outputs]]))}`,
    noun: "release",
    name: name.release,
    path: state.path,
    label: (cwd) => `${name.release} in ${name.namespace} of ${displayPath(state.path, cwd)}`,
    files: () => withRealPaths(helmfile.disk, inputsOf(release)),
  };
  const subject = plainText(`release ${quoted(name.release)} of ${shownPath(state.path)}`);
  const common = { stated: { context }, writePolicy: syncPolicyOf(helmfile) };
  try {
    const source =
      settings.installed === false
        ? uninstalling(release, outward, name, subject)
        : upgrading(release, outputs, outward, name, subject, tools.env);
    return { ...source, ...common };
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    const cause = error instanceof Unsupported ? "setting" : "build";
    return { ...gapSource(outward, { cause, what: `the ${subject}`, reason: error.message }), ...common };
  }
}

type ReleaseName = Pick<Upgrade, "release" | "namespace">;

function uninstalling(release: Release, outward: Outward, name: ReleaseName, subject: string): Source {
  const { disk } = release.helmfile;
  const upgrade = { disk, ...name, chart: "", values: [] };
  const deployer = helmRules({ upgrade, history: { kind: "none", entries: [] }, knowsServerSide: true });
  return objectlessSource({ ...outward, deployer }, async (reader, { env }) => {
    const deletions = await uninstall(name, reader, env);
    if ("reason" in deletions)
      return { unchecked: [{ ...deletions, what: `what the uninstall of ${subject} deletes` }] };
    const why = `The helmfile has "installed: false" for release ${quoted(name.release)}, so it uninstalls the release. To keep it, take that back.`;
    return { pruning: { ...deletions, why, place: placeOf(release) }, unchecked: gapsOf(release, subject) };
  });
}

function upgrading(
  release: Release,
  outputs: readonly string[],
  outward: Outward,
  name: ReleaseName,
  subject: string,
  env: NodeJS.ProcessEnv,
): Source {
  const { helmfile, states, state, settings } = release;
  const { disk, isConfined } = helmfile;
  const folder = dirname(state.path);
  if (isOpaqueText(stringifyJson([name.release, name.namespace, settings.chart ?? "", settings.version ?? ""])))
    throw new Unsupported(
      "Its name, namespace, chart or version is known only at deploy time. Check it with --helmfile.",
    );
  const rebuilding = REBUILDING.filter((key) => !isZero(settings[key] ?? null));
  const chart = chartOf(disk, folder, settings, states, isConfined ? {} : env);
  if (!chart || rebuilding.length > 0)
    throw new Unsupported(
      `helmfile makes a chart of its own for it${chart ? `, because of ${listOf(rebuilding)}` : ""}, and Fieldwise does not. Check the output of "helmfile template" as files.`,
    );
  const { feeder, deployTime } = valuesOf(release, outputs);
  const reason = new SwitchedOff("a secret store").message;
  const unread: Unchecked[] =
    isConfined && usesSecretStore(release, outputs)
      ? [{ cause: "setting", what: `the secrets of ${subject}`, reason }]
      : [];
  const serverSide = stringifyJson(settings.serverSide ?? "").replaceAll('"', "");
  const source = releaseSource(
    {
      ...{ disk, ...name, ...chart, values: [], feeder, deployTime, place: placeOf(release), isOneOfSeveral: true },
      reuseFlags: [settings.reuseValues === true ? "--reuse-values" : "--reset-values"],
      renderFlags: renderFlagsOf(release),
      serverSide: serverSide === "true" || serverSide === "false" ? serverSide : undefined,
      forceConflicts: settings.forceConflicts === true,
      takeOwnership: settings.takeOwnership === true,
      skipCrds: settings.skipCRDs === true,
      createNamespace: settings.createNamespace !== false,
      buildsDependencies: settings.skipDeps !== true,
      unchecked: [...gapsOf(release, subject), ...unread],
    },
    true,
    syncPolicyOf(helmfile),
  );
  return { ...source, id: outward.id, files: () => [...new Set([...outward.files(), ...source.files()])] };
}

function gapsOf({ settings, state, helmfile }: Release, subject: string): Unchecked[] {
  return unmodelledSettings(settings, state.value, helmfile.isConfined).map((key) =>
    unmodelled(`${key} of ${subject}`),
  );
}

function renderFlagsOf({ helmfile, state, settings }: Release): string[] {
  const program = helmfile.isConfined ? undefined : textAt(settings, "postRenderer");
  const beside = resolve(dirname(state.path), program ?? "");
  return [
    ...(program === undefined ? [] : [`--post-renderer=${isFile(helmfile.disk, beside) ? beside : program}`]),
    ...(program === undefined
      ? []
      : stringsAt(settings, "postRendererArgs").map((one) => `--post-renderer-args=${one}`)),
    ...(settings.enableDNS === true && !helmfile.isConfined ? ["--enable-dns"] : []),
    ...(settings.skipSchemaValidation === true ? ["--skip-schema-validation"] : []),
  ];
}
