import { InvalidArgumentError, Option, type Command } from "commander";
import { nonEmpty } from "../base/json";
import { listOf } from "../base/wording";
import type { ObjectChoice } from "../findings/advice/command-line";
import { shellIn } from "../findings/advice/shells";
import type { Code } from "../findings/finding";
import { AUTO, type ApplyOptions } from "../managers/applier";
import { UsageError } from "../operations/errors";
import type { SourceFlags } from "../sources/registry";
import type { CommandScope } from "../sources/source";
import type { SourceFlag } from "../sources/source-kind";
import { sendLogTo } from "../system/log";
import { terminalSafe } from "./terminal";

/** Other people read these, so they also hide the values that are named like credentials. */
const PUBLISHED_FORMATS = ["sarif", "github", "gitlab", "markdown"] as const;
export const FORMATS = ["text", "json", ...PUBLISHED_FORMATS] as const;
export type Format = (typeof FORMATS)[number];

interface ReportFile {
  readonly format: Format;
  readonly file: string;
}

export interface Flags extends SourceFlags {
  readonly inCluster?: boolean;
  readonly requestTimeout?: number;
  readonly snapshot?: string;
  readonly forceField?: readonly string[];
  readonly server?: boolean;
  readonly strict?: boolean;
  readonly accept?: readonly string[];
  readonly failOn?: readonly Code[];
  readonly output?: Format;
  readonly write?: readonly ReportFile[];
  readonly since?: string;
  readonly onlyNew?: boolean;
  readonly fetchCharts?: boolean;
  readonly yes?: boolean;
  readonly field?: readonly string[];
  readonly into?: string;
  readonly selector?: string;
  readonly live?: boolean;
  readonly for?: number;
}

export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** Reads `FORMAT=FILE`. The flag may be repeated. */
export function reportFile(text: string, earlier: readonly ReportFile[] = []): ReportFile[] {
  const [, name, file] = /^([^=]*)=(.+)$/s.exec(text) ?? [];
  const format = FORMATS.find((known) => known === name);
  if (format === undefined || file === undefined)
    throw new InvalidArgumentError(`Give FORMAT=FILE, as in markdown=plan.md. The formats are ${listOf(FORMATS)}.`);
  if (earlier.some((other) => other.file === file))
    throw new InvalidArgumentError("Give each format a file of its own.");
  return [...earlier, { format, file }];
}

/** Reads a list such as `prune,drift`. The flag may be repeated. */
export function codesAmong<Known extends string>(
  known: readonly Known[],
): (text: string, earlier?: readonly Known[]) => Known[] {
  return (text, earlier = []) => {
    const codes = text.split(",").flatMap((word) => known.find((code) => code === word.trim()) ?? []);
    if (codes.length < text.split(",").length) throw new InvalidArgumentError(`The codes are ${listOf(known)}.`);
    return [...earlier, ...codes];
  };
}

const MILLISECONDS_IN = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
/** A timer cannot be set for much longer. */
const MAX_HOURS = 500;

/** In milliseconds. As in kubectl, several parts add up, and a bare number counts seconds. */
export function duration(text: string): number {
  const spelled = /\d$/.test(text) && !/[a-z]/.test(text) ? `${text}s` : text;
  const parts = [...spelled.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/gy)];
  const total = parts.reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * MILLISECONDS_IN[unit as keyof typeof MILLISECONDS_IN],
    0,
  );
  if (total === 0 || parts.map(([part]) => part).join("") !== spelled)
    throw new InvalidArgumentError("Give a time above zero, such as 5s, 2m or 1h30m.");
  if (total > MAX_HOURS * MILLISECONDS_IN.h) throw new InvalidArgumentError(`Give at most ${MAX_HOURS}h.`);
  return total;
}

export function managerName(text: string): string {
  if (!/^\P{C}{1,128}$/u.test(text))
    throw new InvalidArgumentError("A manager's name must have 1 to 128 printable characters.");
  return text;
}

/** As in kubectl, these may stand before or after the command. */
export function withClusterFlags(command: Command): Command {
  return command
    .option("--kubeconfig <file>", "the kubeconfig to use (default: KUBECONFIG, else ~/.kube/config)")
    .option("--context <name>", "the kubeconfig context to use")
    .option("--in-cluster", "use the service account of the pod that this runs in, instead of a kubeconfig")
    .option("-n, --namespace <name>", "the namespace for objects that do not set one")
    .option(
      "--field-manager <name>",
      'the manager to act as, or "auto" for the object\'s real deployer (default: kubectl)',
      managerName,
    )
    .option("--request-timeout <time>", "the timeout for each request (default: 20s)", duration)
    .option("--verbose", "log each request, program and decision to standard error")
    .on("option:verbose", () => sendLogTo((line) => process.stderr.write(`log: ${terminalSafe(line)}\n`)))
    .hook("preAction", (_program, action) => requireOneCluster(action.optsWithGlobals<Flags>()));
}

/** Commander finds no conflict between a flag of the program and one of a command. */
function requireOneCluster(flags: Flags): void {
  const other = (["kubeconfig", "context", "snapshot"] as const).find((name) => flags[name] !== undefined);
  if (flags.inCluster && other)
    throw new UsageError(`--in-cluster and --${other} both choose the cluster. Leave out one of them.`);
}

export function sourceOptions(flags: readonly SourceFlag[]): Option[] {
  return flags.map(({ syntax, description, repeatable, group }) => {
    const option = new Option(syntax, description);
    if (group !== undefined) option.helpGroup(group);
    return repeatable ? option.argParser(collect) : option;
  });
}

export function optionsOf(flags: Flags): ApplyOptions {
  const { fieldManager, namespace, clientSide, forceConflicts, output, write = [] } = flags;
  const formats = [output, ...write.map(({ format }) => format)];
  const isForPublication = PUBLISHED_FORMATS.some((format) => formats.includes(format));
  const mode = clientSide ? "client-side" : forceConflicts ? "forced" : AUTO;
  return {
    flags: { manager: fieldManager, namespace: namespace === "" ? undefined : namespace },
    settings: {},
    mode,
    isForPublication,
  };
}

export function choiceOf(names: readonly string[], { namespace, allNamespaces, selector }: Flags): ObjectChoice {
  return { names, namespace: nonEmpty(namespace), allNamespaces, selector };
}

export function selectsByType({ allNamespaces, selector }: Flags): boolean {
  return allNamespaces === true || selector !== undefined;
}

/** A suggested command repeats the flags that chose the cluster, so that it reaches the same one. */
export function commandScopeOf({ kubeconfig, context, inCluster }: Flags): CommandScope {
  return { cwd: process.cwd(), kubeconfig, context, inCluster, shell: shellIn(process.env) };
}
