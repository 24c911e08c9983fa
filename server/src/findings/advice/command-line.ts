import { plainText } from "../../base/wording";
import { splitApiVersion, type Identity } from "../../fields/identity";
import { spell } from "../../fields/path";
import type { Action } from "../../managers/hint";
import type { CommandScope } from "../../sources/source";
import { sentencesOf, type CommandRemedy, type LiveRemedy, type Message, type ReleaseRemedy } from "./remedy";
import { SHELLS } from "./shells";

/** The live objects that a command acts on, in the words of the command line. */
export interface ObjectChoice {
  /** Each is `TYPE` or `TYPE/NAME`. */
  readonly names: readonly string[];
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly selector?: string;
}

export const TERMINAL_WORDS: Readonly<Record<Action, string>> = {
  "take-over": "with --force-field",
  confirm: 'Ask the server with "fieldwise check --server"',
  migrate: 'run "fieldwise migrate"',
  "infer-deployer": "use --field-manager auto",
  "show-owners": 'use "fieldwise blame"',
  "show-diff": 'use "fieldwise diff"',
  "apply-unforced": "Leave --force-field out",
  "choose-other-heir": "Pass a different manager to --into",
  "choose-no-heir": "Retire without --into",
  "find-path": 'Write the path as "fieldwise check" prints it, such as .spec.replicas',
};

/** A remedy as one line, ready to paste into a shell. With `choice`, it acts on those objects in place of its own. */
export function commandLine(remedy: CommandRemedy, scope: CommandScope, choice?: ObjectChoice): string {
  const shell = SHELLS[scope.shell ?? "posix"];
  const variable = scope.kubeconfigList === undefined ? "" : shell.setting("KUBECONFIG", scope.kubeconfigList);
  const words =
    remedy.verb === "deploy"
      ? remedy.command({ ...scope, context: remedy.context }, remedy.mode)
      : fieldwiseWords(remedy, choice ?? choiceOf(remedy), scope);
  return plainText(
    variable + words.map((word) => (typeof word === "string" ? shell.word(word) : shell.hidden(word))).join(" "),
  );
}

/** A message with the command that it advises, if any, at its end. */
export function fullMessage(message: Message, scope: CommandScope, words = TERMINAL_WORDS): string {
  const [sentences, { advice }] = [sentencesOf(message, words), message];
  return advice ? `${sentences} ${advice.lead}: ${commandLine(advice.remedy, scope)}` : sentences;
}

/** The TYPE of an object for this remedy. */
export function typeFor(remedy: ReleaseRemedy | LiveRemedy, { apiVersion, kind }: Identity): string {
  const { group, version } = splitApiVersion(apiVersion);
  if (remedy.verb === "retire" && remedy.movesVersion) return `${kind.toLowerCase()}.${version}.${group}`;
  // Two extensions may define kinds of one name.
  return group.includes(".") ? `${kind.toLowerCase()}.${group}` : kind.toLowerCase();
}

function choiceOf(remedy: ReleaseRemedy | LiveRemedy): ObjectChoice {
  const { object } = remedy;
  return { names: [`${typeFor(remedy, object)}/${object.name}`], namespace: object.namespace };
}

function fieldwiseWords(
  remedy: ReleaseRemedy | LiveRemedy,
  { names, namespace, allNamespaces, selector }: ObjectChoice,
  { kubeconfig, context, inCluster }: CommandScope,
): string[] {
  const [verb, positionals, own] = verbWords(remedy, names);
  const flags = [
    ...own,
    ...(allNamespaces ? ["-A"] : namespace === undefined ? [] : ["-n", namespace]),
    ...(selector === undefined ? [] : ["-l", selector]),
    ...(kubeconfig ? flagWords("--kubeconfig", kubeconfig) : []),
    ...(context ? flagWords("--context", context) : []),
    ...(inCluster ? ["--in-cluster"] : []),
  ];
  // Any client chooses its own name as a manager, and so may choose one that reads as a flag.
  const readsAsFlag = positionals.some((word) => word.startsWith("-"));
  return ["fieldwise", ...verb, ...(readsAsFlag ? [...flags, "--", ...positionals] : [...positionals, ...flags])];
}

function flagWords(flag: string, value: string): string[] {
  return value.startsWith("-") ? [`${flag}=${value}`] : [flag, value];
}

function verbWords(
  remedy: ReleaseRemedy | LiveRemedy,
  names: readonly string[],
): [verb: string[], positionals: readonly string[], flags: string[]] {
  switch (remedy.verb) {
    case "release":
      return [["release"], names, ["--field", spell(remedy.path), ...flagWords("--field-manager", remedy.manager)]];
    case "retire":
      return [
        ["retire"],
        [...names, remedy.manager],
        remedy.into === undefined ? [] : flagWords("--into", remedy.into),
      ];
    case "migrate-live":
      return [["migrate", "--live"], names, flagWords("--field-manager", remedy.into)];
  }
}
