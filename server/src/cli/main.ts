import { Command, CommanderError, Option } from "commander";
import { causeOf } from "../base/errors";
import { fullMessage } from "../findings/advice/command-line";
import { isExpectedFailure, UsageError } from "../operations/errors";
import { sourceFlagsFor } from "../sources/registry";
import { removeAbandonedCopies } from "../system/scratch-copy";
import { blameCommand } from "./commands/blame-command";
import { checkCommand } from "./commands/check-command";
import { diffCommand } from "./commands/diff-command";
import { extractCommand, snapshotCommand } from "./commands/read-commands";
import { scanCommand } from "./commands/scan-command";
import { sourcesCommand } from "./commands/sources-command";
import { watchCommand } from "./commands/watch-command";
import { applyCommand, migrateCommand, releaseCommand, retireCommand } from "./commands/write-commands";
import {
  collect,
  commandScopeOf,
  duration,
  managerName,
  withClusterFlags,
  withConsentFlag,
  withOutputFlag,
  withPredictionFlags,
  withRepositoryFlags,
  withSelectionFlags,
  withSnapshotFlag,
  withSourceFlags,
  type Flags,
} from "./flags";
import { exitAfterOutput, watchOutput } from "./output";
import { complain } from "./terminal";
import { VERSION } from "./version";

const EXIT_CODES = `
Exit codes:
  0  nothing blocks the deploy, or everything was written
  1  a conflict, an overwrite or an invalid object
  2  something is unknown, or the command could not run`;

/** Resolves to the exit code, or to undefined for the language server, which goes on running. */
async function run(argv: readonly string[]): Promise<number | undefined> {
  let exitCode: number | undefined;
  const program = withClusterFlags(new Command("fieldwise"))
    .description("Shows who owns each field of a Kubernetes manifest, and what an apply would do.")
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Run "fieldwise --help" for the commands and flags.')
    .addHelpText("after", EXIT_CODES);
  const sourceFlags = sourceFlagsFor(argv);
  const withInputFlags = (command: Command): Command => withSourceFlags(command, sourceFlags);
  // Printing Fieldwise's version and exiting 0 in place of a check would pass a pipeline.
  program.version(VERSION, sourceFlags.some(({ syntax }) => syntax.startsWith("--version ")) ? "-V" : "-V, --version");
  const define = (
    name: string,
    description: string,
    action: (args: string[], flags: Flags) => Promise<number>,
  ): Command => {
    const command = program.command(name).description(description);
    return command.action(async () => {
      const flags = command.optsWithGlobals<Flags>();
      exitCode = await action(command.args, flags).catch((error: unknown) => explain(error, flags));
    });
  };

  const withAnyInput = (command: Command): Command => withRepositoryFlags(withInputFlags(command));
  withOutputFlag(
    withPredictionFlags(
      withAnyInput(
        define(
          "check",
          "predict conflicts, overwrites and removals; checks the whole repository if no input is given; needs only read access",
          checkCommand,
        ),
      ),
    ).option("--server", "also confirm with a dry run on the server"),
    ["text", "json", "sarif", "github", "markdown"],
  );
  withOutputFlag(
    withSnapshotFlag(
      withRepositoryFlags(
        define("sources", "show what a check of the whole repository covers, and why", sourcesCommand),
      ),
    ),
    ["text", "json"],
  );
  const withLiveOutput = (command: Command): Command => withOutputFlag(withSelectionFlags(command), ["text", "json"]);
  withLiveOutput(
    withSnapshotFlag(
      withInputFlags(
        define(
          "blame",
          "show the owners of each line of a manifest, or of live objects given as TYPE[/NAME]",
          blameCommand,
        ),
      ),
    ),
  );
  withLiveOutput(define("scan", "show who manages live objects, and what was changed by hand", scanCommand))
    .argument("[type[/name]...]", "the objects to read (default: every type except Secrets, events and leases)")
    .option("--strict", "exit 1 on warnings, and 2 if something could not be checked");
  withLiveOutput(
    define(
      "watch",
      "print each change of a field's value or owner, and report fields that managers keep taking from each other",
      watchCommand,
    ),
  )
    .argument("<type[/name]...>", "the objects to watch")
    .option("--for <time>", "stop after this long, such as 10m (default: at Ctrl+C)", duration);
  withPredictionFlags(
    withAnyInput(define("diff", "compare the live objects with the result of the server's dry run", diffCommand)),
  );
  withConsentFlag(
    withInputFlags(define("apply", "show a preview, then apply the objects as their deployer would", applyCommand)),
  )
    .addOption(
      new Option("--force-field <path>", "take this field over, as PATH or TYPE/NAME:PATH; may be repeated")
        .argParser(collect)
        .conflicts("forceConflicts"),
    )
    .option("--force-conflicts", "take over every field that conflicts in the preview");
  withConsentFlag(
    withSelectionFlags(
      withInputFlags(
        define(
          "migrate",
          "move field ownership from client-side apply to a server-side manager, without changing any value",
          migrateCommand,
        ),
      ).addOption(
        new Option("--live", "migrate live objects given as TYPE[/NAME], instead of files").conflicts(
          sourceFlags.map(({ syntax }) => new Option(syntax).attributeName()),
        ),
      ),
    ),
  );
  withConsentFlag(
    define("release", "give up ownership of a field and keep its value", ([object = ""], flags) =>
      releaseCommand(object, flags),
    ),
  )
    .argument("<type/name>")
    .requiredOption("--field <path>", "the field, such as .spec.replicas; may be repeated", collect)
    .option("--client-side", "act as kubectl-client-side-apply");
  withConsentFlag(
    withSelectionFlags(define("retire", "remove a stale manager and keep the values of its fields", retireCommand)),
  )
    .usage("[options] <type[/name]...> <manager>")
    .argument("<type[/name]>")
    .argument("<manager...>")
    .option("--into <manager>", "the manager that inherits its fields", managerName);
  define("extract", "print the fields that a manager owns, as a manifest", ([object = ""], flags) =>
    extractCommand(object, flags),
  ).argument("<type/name>");
  withAnyInput(define("snapshot", "print the objects and schemas that a check of the input needs", snapshotCommand));
  program
    .command("lsp")
    .description("run the language server")
    .requiredOption("--stdio", "talk over standard input and output")
    // Editors add flags of their own, such as --clientProcessId.
    .allowUnknownOption()
    .allowExcessArguments()
    .action(async () => {
      // Ignoring --context here could point an editor at the wrong cluster.
      if (Object.keys(program.opts()).length > 0)
        throw new UsageError(
          "The language server accepts only the --stdio flag. Set the context and other options in its settings.",
        );
      await import("../lsp/main");
    });

  await program.parseAsync(argv);
  return exitCode;
}

function explain(error: unknown, flags: Flags = {}): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (isExpectedFailure(error)) complain(fullMessage(error, commandScopeOf(flags)));
  else if (error instanceof Error && "path" in error)
    complain(`Cannot read the input: ${error.message}. Check its permissions.`);
  else complain(`Unexpected failure: ${causeOf(error)}. If it happens again, please report it.`);
  return 2;
}

watchOutput();
removeAbandonedCopies();
void run(process.argv)
  .catch(explain)
  .then((exitCode) => {
    if (exitCode !== undefined) exitAfterOutput(exitCode);
  });
