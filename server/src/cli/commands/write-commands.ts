import { listOf, quoted, shellWords } from "../../base/wording";
import { itemsOf, type Item } from "../../check/check";
import { uncheckedOfBuild } from "../../check/report/unchecked";
import type { Cluster } from "../../cluster/cluster";
import type { Origin } from "../../cluster/reader";
import { AUTO } from "../../managers/applier";
import { KUBECTL, KUBECTL_CLIENT_SIDE } from "../../managers/client-side-entries";
import { draftApply } from "../../operations/apply/apply";
import { requireWritable } from "../../operations/apply/write-policy";
import { UsageError } from "../../operations/errors";
import { resolveName } from "../../operations/ownership/live-selection";
import { draftMigrate } from "../../operations/ownership/migrate";
import { draftRelease } from "../../operations/ownership/release";
import { draftRetire } from "../../operations/ownership/retire";
import { NOTHING_IS_WRITTEN, requireNoMistake } from "../../repository/config";
import { boundContexts } from "../../repository/declared";
import { CONFIG_NAME } from "../../sources/declaration";
import type { Source } from "../../sources/source";
import { connect } from "../connection";
import { optionsOf, selectsByType, type Flags } from "../flags";
import { skippedText, uncheckedText } from "../formats/text-report";
import { configsAround, NO_OBJECTS, requireSources, toolsOf } from "../inputs";
import { print, terminalSafe, withProgress } from "../terminal";
import { runWrite } from "../write-flow";
import { bulkCommand } from "./bulk-commands";

async function itemsToWrite(paths: readonly string[], flags: Flags, cluster: Cluster): Promise<readonly Item[]> {
  const sources = await requireSources(paths, flags, cluster);
  const configs = configsAround(sources);
  requireNoMistake(configs, process.cwd(), NOTHING_IS_WRITTEN);
  for (const source of sources) requireBoundContext(boundContexts(configs, source), source, cluster.origin);
  const builds = sources.map(async (source) => {
    const build = await source.build(cluster, toolsOf(flags)).catch((error: unknown) => {
      // An error of the render must not hide that the source would be refused anyway.
      requireWritable(source, cluster.origin, optionsOf(flags));
      throw error;
    });
    requireWritable(build.source, cluster.origin, optionsOf(flags));
    return build;
  });
  const built = await Promise.all(builds);
  print([...skippedText(built.flatMap(({ skipped }) => skipped)), ...uncheckedText(built.flatMap(uncheckedOfBuild))]);
  const items = itemsOf(built.flatMap(({ inputs }) => inputs));
  if (items.length === 0) throw new UsageError(NO_OBJECTS);
  return items;
}

function requireBoundContext(bound: readonly string[], source: Source, { context }: Origin): void {
  const [first] = bound;
  if (first === undefined || bound.includes(context)) return;
  throw new UsageError(
    `${CONFIG_NAME} deploys ${source.label(process.cwd())} only to ${listOf(bound.map(quoted))}, so nothing is written to ${quoted(context)}. Run the command with ${shellWords(["--context", first])}.`,
  );
}

/** The manager of a command that has no file to infer one from. */
export function managerOf({ fieldManager, clientSide }: Flags): string {
  if (fieldManager === AUTO)
    throw new UsageError(
      'The field manager "auto" can only be used with a manifest. Name the manager instead; "fieldwise blame" lists the managers.',
    );
  return fieldManager ?? (clientSide ? KUBECTL_CLIENT_SIDE : KUBECTL);
}

export async function applyCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const cluster = connect(flags);
  const items = await itemsToWrite(paths, flags, cluster);
  const force = flags.forceConflicts ? "all" : (flags.forceField ?? []);
  return runWrite(cluster, flags, () =>
    withProgress((job) => draftApply(cluster, items, optionsOf(flags), force, job)),
  );
}

export async function migrateCommand(paths: readonly string[], flags: Flags): Promise<number> {
  if (flags.live) return bulkCommand(paths, { verb: "migrate-live", into: managerOf(flags) }, flags);
  if (selectsByType(flags)) throw new UsageError("-A and -l select live objects. Add --live, or leave them out.");
  const cluster = connect(flags);
  const items = await itemsToWrite(paths, flags, cluster);
  return runWrite(cluster, flags, async () => {
    const { drafts, untouched } = await draftMigrate(cluster, items, optionsOf(flags));
    print(untouched.map((subject) => terminalSafe(`${subject}: no client-side owner, so nothing to migrate`)));
    return drafts;
  });
}

export async function releaseCommand([object = ""]: readonly string[], flags: Flags): Promise<number> {
  const cluster = connect(flags);
  const identity = await resolveName(cluster, object, flags.namespace);
  const { field = [] } = flags;
  return runWrite(cluster, flags, async () => [await draftRelease(cluster, identity, managerOf(flags), field)]);
}

/** The last word is the manager. For one named object, a manager that it lacks is an error and not passed over. */
export async function retireCommand(words: readonly string[], flags: Flags): Promise<number> {
  const [names, manager = ""] = [words.slice(0, -1), words.at(-1)];
  const [object] = names;
  if (object === undefined)
    throw new UsageError("Name the objects and then the manager, as in: retire deployment/web old-ci");
  if (names.length > 1 || !object.includes("/") || selectsByType(flags))
    return bulkCommand(names, { verb: "retire", manager, into: flags.into }, flags);
  const cluster = connect(flags);
  const identity = await resolveName(cluster, object, flags.namespace);
  return runWrite(cluster, flags, async () => [await draftRetire(cluster, identity, manager, flags.into)]);
}
