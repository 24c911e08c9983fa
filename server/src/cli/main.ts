import { Command, CommanderError, Option } from "commander";
import { causeOf } from "../base/errors";
import { fullMessage } from "../findings/advice/command-line";
import { isExpectedFailure, UsageError } from "../operations/errors";
import { splitCommandLine } from "../sources/command-line";
import { SOURCE_FLAGS } from "../sources/registry";
import { DISK } from "../system/files";
import { removeAbandonedCopies } from "../system/scratch-copy";
import { commandsWith } from "./commands/registry";
import { commandScopeOf, sourceOptions, withClusterFlags, type Flags } from "./flags";
import { exitAfterOutput, watchOutput } from "./output";
import { complain } from "./terminal";
import { VERSION } from "./version";

const EXIT_CODES = `
Exit codes:
  0  nothing blocks the deploy, or everything was written
  1  a conflict, an overwrite, an invalid object or a loss of data
  2  something is unknown or was not checked, or the command could not run`;

/** Resolves to the exit code, or to undefined for the language server, which goes on running. */
async function run(argv: readonly string[]): Promise<number | undefined> {
  let exitCode: number | undefined;
  const program = withClusterFlags(new Command("fieldwise"))
    .description("Shows who owns each field of a Kubernetes manifest, and what an apply would do.")
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Run "fieldwise --help" for the commands and flags.')
    .addHelpText("after", EXIT_CODES);
  const isCompleting = argv[2] === "complete";
  const [deployFlags, own] = isCompleting ? [{}, argv] : splitCommandLine(argv, process.env, DISK);
  const given = Object.entries(deployFlags).filter(([, value]) => value !== undefined);
  program.version(VERSION);
  for (const [name, entry] of Object.entries(commandsWith(sourceOptions(SOURCE_FLAGS)))) {
    const command = program.command(name).description(entry.about);
    for (const one of entry.takes)
      if (one instanceof Option) command.addOption(one);
      else command.addArgument(one);
    if (entry.usage) command.usage(entry.usage);
    command.action(async () => {
      // Fieldwise's own flags win, so that a pipeline's command can be checked with a context that only reads.
      const flags: Flags = { ...Object.fromEntries(given), ...command.optsWithGlobals<Flags>() };
      if (flags.pasted && !entry.takesCommand)
        throw new UsageError(`"fieldwise ${name}" does not take another program's command. Use plan or check.`);
      exitCode = await entry.run(command.args, flags).catch((error: unknown) => explain(error, flags));
    });
  }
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
  if (isCompleting) (await import("./completion")).addCompletion(program, argv.at(-1) ?? "");
  else program.command("complete <shell>").description("print the completion script for bash, zsh, fish or powershell");

  await program.parseAsync(own);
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
