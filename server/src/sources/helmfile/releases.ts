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
import { isUrl, spellKeys, type Upgrade } from "../helm/upgrade";
import { SourceError } from "../program";
import type { DeployerOnly, PartsSearch, Source } from "../source";
import { readSourceFile } from "../source-file";
import { gapSource, objectlessSource, type Outward } from "../source-parts";
import type { Place } from "../trace/rendering";
import { placeOfSite, wholeLine } from "../trace/site";
import { unmodelled, type Unchecked } from "../unchecked";
import { chartOf } from "./chart";
import { buildStates, renderTemplates, SwitchedOff, type Helmfile, type State, type Templates } from "./program";
import { REBUILDING, unmodelledSettings } from "./settings";
import { filesMatching, helpersIn, isTemplate, stateFilesAt } from "./state-files";
import { feederOf, inlineLayer, plainLayer, secretsLayer, templateLayer } from "./values";

/** One release, with what it shares with the others. */
interface Release extends Templates {
  readonly helmfile: Helmfile;
  readonly states: readonly State[];
  /** Its own keys over those of helmDefaults. */
  readonly settings: JsonObject;
}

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
        const named = release.installed === false ? [] : pathsIn(state, release, "values").flat();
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

  /** For each entry of `values` or `secrets`, its files. */
  function pathsIn(state: State, release: JsonObject, key: string): string[][] {
    return stringsAt(release, key).map((entry) => filesOfEntry(helmfile, state, release, entry));
  }
}

function isEnabled(release: JsonObject, { value }: State): boolean {
  const condition = textAt(release, "condition");
  return condition === undefined || dig(value, "renderedvalues", ...condition.split(".")) === true;
}

function filesOfEntry({ disk }: Helmfile, state: State, release: JsonObject, entry: string): string[] {
  return filesMatching(disk, dirname(state.path), (stringAt(release, "valuesPathPrefix") ?? "") + entry);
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
  const common = { stated: { context }, writePolicy: writePolicyOf(release, name.release) };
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

class Unsupported extends SourceError {}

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
  const secrets = isConfined ? deployTime.filter(() => usesSecretStore(release, outputs)) : [];
  const keys = spellKeys(secrets.map((value) => value.keys.map(String)));
  const unread: Unchecked[] =
    secrets.length === 0
      ? []
      : [{ cause: "setting", what: `${keys} of ${subject}`, reason: new SwitchedOff("a secret store").message }];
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
    writePolicyOf(release, name.release),
  );
  return { ...source, id: outward.id, files: () => [...new Set([...outward.files(), ...source.files()])] };
}

function usesSecretStore({ helmfile, release, state, files }: Release, outputs: readonly string[]): boolean {
  const named = stringsAt(release, "values").flatMap((entry) => filesOfEntry(helmfile, state, release, entry));
  const texts = [state.path, ...files, ...named].map((file) => readSourceFile(helmfile.disk, file).text);
  const all = [stringifyJson(release), ...outputs, ...texts].join();
  return arrayAt(release, "secrets").length > 0 || /ref\+[\w-]+:|fetchSecretValue/.test(all);
}

function gapsOf({ settings, state, helmfile }: Release, subject: string): Unchecked[] {
  return unmodelledSettings(settings, state.value, helmfile.isConfined).map((key) =>
    unmodelled(`${key} of ${subject}`),
  );
}

function valuesOf(
  { helmfile, state, release, settings, files }: Release,
  outputs: readonly string[],
): ReturnType<typeof feederOf> {
  const { disk } = helmfile;
  const [own, name] = [readSourceFile(disk, state.path), stringAt(release, "name") ?? ""];
  const mayBeMissing = /^(Warn|Info|Debug)$/.test(
    stringAt(settings, "missingFileHandler") ?? stringAt(state.value, "missingFileHandler") ?? "",
  );
  const read = (entry: string): ReturnType<typeof readSourceFile>[] => {
    if (isUrl(entry) || entry.includes("::"))
      throw new Unsupported("It takes values from another repository. Copy them into this one.");
    const found = filesOfEntry(helmfile, state, release, entry).filter((file) => isFile(disk, file));
    if (found.length === 0 && !mayBeMissing)
      throw new SourceError(plainText(`Its values file ${entry} does not exist. Check the path.`));
    return found.map((file) => readSourceFile(disk, file));
  };
  const layers = arrayAt(release, "values").flatMap((entry) =>
    typeof entry !== "string"
      ? inlineLayer(own, name, "values", objectAt(entry))
      : read(entry).map((file) =>
          isTemplate(file.path) ? templateLayer(file, outputs[files.indexOf(file.path)] ?? "") : plainLayer(file),
        ),
  );
  const sets = Object.entries({ set: "--set", setString: "--set-string" }).flatMap(([key, flag]) =>
    arrayAt(release, key).map((entry) => ({ ...inlineLayer(own, name, key, objectAt(entry)), flag })),
  );
  const secrets = stringsAt(release, "secrets").flatMap(read).map(secretsLayer);
  return feederOf([...layers, ...secrets], sets, (path) => resolve(dirname(state.path), path));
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

/** The files from which helmfile works out the release. Its chart's are not among them. */
function inputsOf({ helmfile, states, state, release, environment }: Release): string[] {
  const { disk } = helmfile;
  const named = (holder: State, entries: readonly string[]): string[] =>
    entries.flatMap((entry) => filesMatching(disk, dirname(holder.path), entry));
  // A file with no release of its own can only have included this one.
  const shared = states
    .filter((other) => other === state || arrayAt(other.value, "helmfiles").length > 0)
    .flatMap((holder) => [
      holder.path,
      holder.path.replace(/\.ya?ml(\.gotmpl)?$/, ".lock"),
      ...helpersIn(disk, dirname(holder.path)),
      ...named(holder, [...stringsAt(holder.value, "bases"), ...stringsAt(holder.value, "values")]),
      ...named(holder, stringsAt(holder.value, "environments", environment, "values")),
      ...arrayAt(holder.value, "helmfiles").flatMap((sub) => named(holder, stringsAt(sub, "values"))),
    ]);
  const own = ["values", "secrets"]
    .flatMap((key) => stringsAt(release, key))
    .flatMap((entry) => filesOfEntry(helmfile, state, release, entry));
  const ofSettings = named(
    state,
    arrayAt(release, "set").flatMap((entry) => stringAt(entry, "file") ?? []),
  );
  return [...new Set([state.path, ...stateFilesAt(disk, helmfile.path), ...shared, ...own, ...ofSettings])];
}

/** The line with the release's name, if its file spells that out. */
function placeOf({ helmfile, state, release }: Release): Place {
  const file = readSourceFile(helmfile.disk, state.path);
  const named = [...file.text.matchAll(/\bname: *["']?([\w.-]+)/g)].find(([, name]) => name === release.name);
  return placeOfSite({
    file,
    span: wholeLine(file, file.lines.at(named?.index ?? 0).line),
    role: { label: "the helmfile" },
  });
}

function writePolicyOf({ helmfile: { path, flags } }: Release, name: string): DeployerOnly {
  // A state value may be secret.
  const isShown = !flags.some((flag) => flag.startsWith("--state-values-set"));
  const command: DeployerOnly["command"] = ({ cwd, kubeconfig, context }) => [
    ...["helmfile", "--file", displayPath(path, cwd), ...flags],
    ...(kubeconfig ? ["--kubeconfig", kubeconfig] : []),
    ...(context ? ["--kube-context", context] : []),
    "sync",
  ];
  const reason = `Fieldwise never applies a chart, since Helm would lose track of release ${quoted(name)}.`;
  return { kind: "deployer-only", reason, buttonTitle: "Sync Command", command: isShown ? command : undefined };
}
