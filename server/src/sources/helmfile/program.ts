// Runs `helmfile build`, which prints a helmfile with its templates, bases and selectors worked out, and deploys nothing.
import { basename, dirname, join, relative, sep } from "node:path";
import { tried } from "../../base/errors";
import { arrayAt, objectAt, stringAt, stringifyJson, type JsonObject } from "../../base/json";
import { plainText } from "../../base/wording";
import { OPAQUE } from "../../fields/opaque";
import { findProgram } from "../../system/child-process";
import { filesThroughLinks, type Files } from "../../system/files";
import { rootAround } from "../../system/git";
import { isInside } from "../../system/paths";
import { runProgram } from "../../system/program";
import { inScratchCopy } from "../../system/scratch-copy";
import { CONFIG_NAME } from "../declaration";
import { HELD } from "../helm/render/chart-runner";
import { asSourceError, outputOf, ProgramFailure, SourceError, type Tools } from "../program";
import { readSourceFile, regionsOf, sourceFileOf } from "../source-file";
import * as confinement from "./confinement";
import { helpersIn } from "./state-files";

export interface Helmfile {
  readonly disk: Files;
  /** A file, or a folder of them. */
  readonly path: string;
  /** Those that choose the environment, the releases and the namespace. */
  readonly flags: readonly string[];
  /** False where the user has named it, and so lets it run as it is. */
  readonly isConfined: boolean;
  /** The variables that the pipeline sets. */
  readonly deployTime: readonly string[];
}

/** One file of releases, as helmfile has worked it out. */
export interface State {
  readonly path: string;
  readonly value: JsonObject;
}

/** A confined helmfile needs something that is switched off. */
export class SwitchedOff extends SourceError {
  constructor(feature: string) {
    super(
      `It uses ${feature}. That is switched off for a helmfile that ${CONFIG_NAME} declares. If you trust the files, check it with --helmfile.`,
    );
  }
}

/** In place of each release's chart, so that helmfile neither fetches nor rebuilds one. */
const ANY_CHART = join(HELD, "chart");
const CHART_FILES = [[join(ANY_CHART, "Chart.yaml"), "apiVersion: v2\nname: any\nversion: 1.0.0\n"]] as const;
const LOADABLE = /\.(ya?ml|json|gotmpl|tpl|hcl|lock)$/;
const MAX_LOADED_BYTES = 2 ** 20;

export async function buildStates(helmfile: Helmfile, tools: Tools): Promise<State[]> {
  const { disk, path, flags, isConfined } = helmfile;
  const root = rootAround(dirname(path), disk);
  const top = join(HELD, ...Array<string>(confinement.COPY_DEPTH).fill("_"));
  const isSkipped = (name: string): boolean =>
    name === "node_modules" || (/^\.(git|venv|terraform|cache)$/.test(name) && !path.includes(sep + name + sep));
  const files = isConfined ? filesThroughLinks(disk, root, isSkipped).filter((file) => LOADABLE.test(file)) : [];
  const copies = files.map((file) => {
    const text = (disk.stat(file)?.size ?? 0) > MAX_LOADED_BYTES ? undefined : tried(() => disk.read(file));
    const copy = text === undefined ? confinement.refusedFile("unread") : confinement.confined(file, text);
    return [join(top, relative(root, file)), copy] as const;
  });
  return inScratchCopy(new Map([...CHART_FILES, ...copies]), async (copyOf) => {
    const file = isConfined ? copyOf(join(top, relative(root, path))) : path;
    const states = await runBuild(helmfile, [`--file=${file}`, ...flags, "build"], tools, copyOf);
    return states.map((state) =>
      isConfined && isInside(state.path, copyOf(top))
        ? { ...state, path: join(root, relative(copyOf(top), state.path)) }
        : state,
    );
  }).catch(asSourceError);
}

/** The values templates of one release. */
export interface Templates {
  readonly state: State;
  readonly release: JsonObject;
  readonly environment: string;
  readonly files: readonly string[];
}

const OUTPUT_KEY = "fieldwiseOutput";
/** Such a template has to be rendered where it is, and with the functions that a confined one lacks. */
const NEEDS_ITS_FOLDER =
  /\b(readFile|readDir|readDirEntries|exec|envExec|isFile|isDir|fetchSecretValue|expandSecretRefs)\b/;

/**
 * The output of each template, in their order. helmfile renders them for a file of Fieldwise's own, which has only each
 * release's names and state values. The output comes back encoded, so helmfile finds no secret's address in it to look up.
 */
export async function renderTemplates(
  helmfile: Helmfile,
  all: readonly Templates[],
  tools: Tools,
): Promise<string[][]> {
  const { disk, isConfined } = helmfile;
  if (all.every(({ files }) => files.length === 0)) return all.map(() => []);
  const contents = new Map<string, string>(CHART_FILES);
  for (const [index, { state, release, environment, files }] of all.entries()) {
    const values = files.map((file, position) => {
      const { text } = readSourceFile(disk, file);
      if (!isConfined && NEEDS_ITS_FOLDER.test(text)) return file;
      const folder = join(HELD, "values", `${index}-${position}`);
      for (const helper of helpersIn(disk, dirname(file)).map((path) => readSourceFile(disk, path)))
        contents.set(
          join(folder, basename(helper.path)),
          isConfined ? confinement.confinedHelper(helper.text) : helper.text,
        );
      const action = confinement.outputOfTemplate(text, isConfined);
      // helmfile would take braces in the name for a template.
      const wrapper = join(folder, basename(file).replace(/[^\w.-]/g, "_"));
      contents.set(wrapper, `${OUTPUT_KEY}: "{{ ${action} | b64enc }}"`);
      return relative(join(HELD, "states"), wrapper);
    });
    const names = Object.entries(release).filter(([key]) =>
      /^(name|namespace|chart|version|labels|kubeContext)$/.test(key),
    );
    const environments = { [environment]: { values: [objectAt(state.value, "renderedvalues")] } };
    const releases = [{ ...Object.fromEntries(names), values }];
    const text = `environments: ${stringifyJson(environments)}\n---\nreleases: ${stringifyJson(releases)}\n`;
    if (values.length > 0) contents.set(join(HELD, "states", `${index}.yaml`), text);
  }
  const states = await inScratchCopy(contents, (copyOf) => {
    const flags = [`--file=${copyOf(join(HELD, "states"))}`, `--environment=${all[0]?.environment ?? ""}`];
    return runBuild(helmfile, [...flags, "build", "--embed-values"], tools, copyOf);
  }).catch(asSourceError);
  return all.map((_, index) => {
    const state = states.find(({ path }) => basename(path) === `${index}.yaml`);
    return arrayAt(state?.value, "releases", 0, "values").map((values) => {
      const encoded = stringAt(values, OUTPUT_KEY);
      return encoded === undefined ? stringifyJson(values) : Buffer.from(encoded, "base64").toString();
    });
  });
}

/** The words of helmfile's own errors. */
const HELMFILE_WORDS = `helmfile helmfiles part stringTemplate environment environments releases release requiredEnv var
  matching selector specified helmBinary secrets gotmpl default StateValues Values Environment top-level defined before`;

async function runBuild(
  { disk, path, flags, isConfined, deployTime }: Helmfile,
  args: readonly string[],
  { paths, env }: Tools,
  copyOf: (path: string) => string,
): Promise<State[]> {
  // helmfile lets a file choose the program unless the flag has another value than "helm".
  const helm = findProgram(paths.helm ?? "helm", env) ?? join(HELD, "helm");
  const own = [
    `--chart=${copyOf(ANY_CHART)}`,
    // Versions that lack the last flag also render plain YAML, which the tests of a confined copy do not expect.
    ...(isConfined ? [`--helm-binary=${helm}`, "--sequential-helmfiles"] : []),
  ];
  const variables = {
    ...(isConfined ? confinement.confinedEnvironment(env, copyOf(ANY_CHART)) : env),
    ...Object.fromEntries(deployTime.map((name) => [name, OPAQUE])),
    HELMFILE_UPGRADE_NOTICE_DISABLED: "true",
  };
  const run = await runProgram(
    paths.helmfile ?? "helmfile",
    [...own, ...args],
    { env: variables },
    "read the helmfile",
    "build",
  );
  const safeTexts = (): string[] => [
    HELMFILE_WORDS,
    path,
    ...flags.filter((flag) => !flag.startsWith("--state-values-set")),
    ...(run.errorOutput.match(/(?<=required env var `)\w+|(?<=no entry for key ")\w+|[\w.-]+\.gotmpl/g) ?? []),
    ...Object.keys(objectAt(regionsOf(readSourceFile(disk, path))[0]?.root.value)),
  ];
  try {
    return statesIn(outputOf(run, safeTexts));
  } catch (error) {
    throw (isConfined && error instanceof ProgramFailure && explained(error)) || error;
  }
}

const OTHER_FAILURES = [
  [/insecure function calls are disabled/g, "exec or readFile in a template"],
  [/remote sources are disabled/g, "a file from another repository"],
  [/helm[- ]secrets|plugin (\S+ )?not installed|"secrets"/gi, "secrets of an environment"],
] as const;

function explained(failure: ProgramFailure): SourceError | undefined {
  if (failure.find(/unknown flag: --sequential-helmfiles/g).length > 0)
    return new SourceError("A declared helmfile needs helmfile 1.3 or later. Update it.");
  const refused = failure.find(confinement.REFUSAL).map(([, name]) => name);
  const [, feature] =
    Object.entries(confinement.SWITCHED_OFF).find(([name]) => refused.includes(name)) ??
    OTHER_FAILURES.find(([pattern]) => failure.find(pattern).length > 0) ??
    [];
  return feature === undefined ? undefined : new SwitchedOff(feature);
}

function statesIn(output: string): State[] {
  const [, ...parts] = output.split(/^---\r?\n# {2}Source: (.*)$/m);
  return parts.flatMap((path, index) => {
    if (index % 2 === 1) return [];
    const value = regionsOf(sourceFileOf(path, parts[index + 1] ?? ""))[0]?.root.value;
    if (value === undefined)
      throw new SourceError(
        plainText(`Cannot read what helmfile made of ${basename(path)}. Run "helmfile build" to see it.`),
      );
    return { path, value: objectAt(value) };
  });
}
