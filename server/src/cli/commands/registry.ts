import { Argument, InvalidArgumentError, Option } from "commander";
import { CODES } from "../../findings/finding";
import { codesAmong, collect, duration, FORMATS, managerName, reportFile, type Flags, type Format } from "../flags";
import { blameCommand } from "./blame-command";
import { checkCommand, planCommand } from "./check-command";
import { diffCommand } from "./diff-command";
import { initCommand } from "./init-command";
import { extractCommand, snapshotCommand } from "./read-commands";
import { scanCommand } from "./scan-command";
import { sourcesCommand } from "./sources-command";
import { watchCommand } from "./watch-command";
import { applyCommand, migrateCommand, releaseCommand, retireCommand } from "./write-commands";

export interface CommandEntry {
  readonly about: string;
  readonly run: (args: string[], flags: Flags) => Promise<number>;
  /** Its arguments and flags, in the order of the help. */
  readonly takes: readonly (Argument | Option)[];
  readonly usage?: string;
  /** Whether a deployer's own command may follow `--`. */
  readonly takesCommand?: true;
}

const OBJECT = new Argument("<type/name>");
const SERVER = new Option("--server", "also confirm with a dry run on the server");
const SCANNED = new Argument(
  "[type[/name]...]",
  "the objects to read (default: every type except Secrets, events and leases)",
);
const STRICT_SCAN = new Option("--strict", "exit 1 on warnings, and 2 if something could not be checked");
const FOR = new Option("--for <time>", "stop after this long, such as 10m (default: at Ctrl+C)").argParser(duration);
const FORCE_FIELD = new Option(
  "--force-field <path>",
  "take this field over, as PATH or TYPE/NAME:PATH; may be repeated",
);
const FORCE_ALL = new Option("--force-conflicts", "take over every field that conflicts in the preview");
const LIVE = new Option("--live", "migrate live objects given as TYPE[/NAME], instead of files");
const FIELD = new Option("--field <path>", "the field, such as .spec.replicas; may be repeated").argParser(collect);
const AS_CLIENT_SIDE = new Option("--client-side", "act as kubectl-client-side-apply");
const INTO = new Option("--into <manager>", "the manager that inherits its fields").argParser(managerName);

/** For a command that takes the whole repository when it is given no input. */
const REPOSITORY = [
  new Option("--since <ref>", "when no input is given, use only the sources whose files differ from this commit"),
  new Option("--fetch-charts", "download the charts that HelmReleases and Applications refer to"),
];

const SELECTOR = new Option("-l, --selector <labels>", "select only the objects with these labels, such as team=shop");

/** For a command that takes live objects by their type. */
const SELECTION = [
  new Option("-A, --all-namespaces", "select objects in all namespaces"),
  SELECTOR.argParser(selector),
];

const SNAPSHOT = new Option("--snapshot <file>", "read a snapshot instead of the cluster").conflicts("server");

const CONSENT = new Option("-y, --yes", "write what the preview shows without asking");

const PREDICTION = [
  SNAPSHOT,
  new Option("--client-side", "predict plain, client-side kubectl apply").conflicts("forceConflicts"),
  new Option("--force-conflicts", "predict a forced server-side apply"),
  new Option("--strict", "exit 1 on warnings too"),
  new Option("--fail-on <codes>", "exit 1 on findings with these codes too, such as prune,drift").argParser(
    codesAmong(CODES),
  ),
  new Option("--accept <codes>", "keep these codes out of the exit code; also takes unknown and unchecked").argParser(
    codesAmong([...CODES, "unchecked"]),
  ),
];

/** For `check` and `plan`. */
const REVIEW = [
  new Option("--releases", "check each Helm release as if its stored manifest were deployed again; needs no files"),
  new Option("-A, --all-namespaces", "with --releases, take those of all namespaces"),
  ...REPOSITORY,
  new Option("--only-new", "with --since, do not fail on a finding that the files gave before the change too"),
  ...PREDICTION,
  SERVER,
  outputOption(FORMATS),
  new Option("--write <format=file>", "also save the report in this format; may be repeated").argParser(reportFile),
];

function outputOption(formats: readonly Format[] = ["text", "json"]): Option {
  return new Option("-o, --output <format>", "the format of the report").choices(formats).default("text");
}

/** An empty selector matches everything, and is usually a variable that was not set. */
function selector(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("Give a label selector, such as team=shop, or leave out -l.");
  return text;
}

/** By name. `sourceFlags` are those by which a command is given its input. */
export function commandsWith(sourceFlags: readonly Option[]): Record<string, CommandEntry> {
  const input = [new Argument("[input...]", "files, folders, or - for standard input"), ...sourceFlags];
  const live = [...SELECTION, outputOption()];
  const reviewing = {
    takes: [...input, ...REVIEW],
    takesCommand: true,
    usage: "[options] [input...] [-- helm upgrade ... | -- kubectl apply ... | -- helmfile sync ...]",
  } as const;
  return {
    plan: {
      about:
        "show what the deploy changes, restarts and deletes, and then all that check shows; needs only read access",
      run: planCommand,
      ...reviewing,
    },
    check: {
      about:
        "predict conflicts, overwrites and removals; checks the whole repository if no input is given; needs only read access",
      run: checkCommand,
      ...reviewing,
    },
    init: {
      about: "propose a .fieldwise.yaml from what the cluster shows, and write it after a yes",
      run: initCommand,
      takes: [new Option("-y, --yes", "write it without asking")],
    },
    sources: {
      about: "show what a check of the whole repository covers, and why",
      run: sourcesCommand,
      takes: [...REPOSITORY, SNAPSHOT, outputOption()],
    },
    blame: {
      about: "show the owners of each line of a manifest, or of live objects given as TYPE[/NAME]",
      run: blameCommand,
      takes: [...input, SNAPSHOT, ...live],
    },
    scan: {
      about: "show who manages live objects, and what was changed by hand",
      run: scanCommand,
      takes: [SCANNED, ...live, STRICT_SCAN],
    },
    watch: {
      about:
        "print each change of a field's value or owner, and report fields that managers keep taking from each other",
      run: watchCommand,
      takes: [new Argument("<type[/name]...>", "the objects to watch"), ...live, FOR],
    },
    diff: {
      about: "compare the live objects with the result of the server's dry run",
      run: diffCommand,
      takes: [...input, ...REPOSITORY, ...PREDICTION],
      takesCommand: true,
    },
    apply: {
      about: "show a preview, then apply the objects as their deployer would",
      run: applyCommand,
      takes: [...input, CONSENT, FORCE_FIELD.argParser(collect).conflicts("forceConflicts"), FORCE_ALL],
    },
    migrate: {
      about: "move field ownership from client-side apply to a server-side manager, without changing any value",
      run: migrateCommand,
      takes: [...input, LIVE.conflicts(sourceFlags.map((flag) => flag.attributeName())), ...SELECTION, CONSENT],
    },
    release: {
      about: "give up ownership of a field and keep its value",
      run: releaseCommand,
      takes: [OBJECT, CONSENT, FIELD.makeOptionMandatory(), AS_CLIENT_SIDE],
    },
    retire: {
      about: "remove a stale manager and keep the values of its fields",
      run: retireCommand,
      takes: [new Argument("<type[/name]>"), new Argument("<manager...>"), ...SELECTION, CONSENT, INTO],
      usage: "[options] <type[/name]...> <manager>",
    },
    extract: { about: "print the fields that a manager owns, as a manifest", run: extractCommand, takes: [OBJECT] },
    snapshot: {
      about: "print the objects and schemas that a check of the input needs",
      run: snapshotCommand,
      takes: [...input, ...REPOSITORY],
      takesCommand: true,
    },
  };
}
