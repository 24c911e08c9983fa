import { applyOf } from "../../check/analysis";
import { findingsOfItem, type Checked } from "../../check/check";
import { blameLines, blameValue, type BlamedLine } from "../../check/owners/blame";
import { blameObject, type BlamedObject } from "../../check/owners/blame-report";
import { isSafeAsWritten, safeLine, safeSpansOf } from "../../check/report/safe-text";
import { isCluster } from "../../cluster/cluster";
import type { ClusterReader } from "../../cluster/reader";
import { describeIdentity, identityOfRef, type Identity } from "../../fields/identity";
import { safePath, secretPointersIn } from "../../findings/apply-context";
import { identityIn, type Scope } from "../../cluster/scope";
import { nearestNode } from "../../manifest/source-node";
import { isExpectedFailure, UsageError } from "../../operations/errors";
import { readLive } from "../../operations/named-object";
import { forEachObject, namedScopes } from "../../operations/ownership/live-selection";
import { DISK } from "../../system/files";
import { shownPath } from "../../system/paths";
import { openReader } from "../connection";
import { choiceOf, selectsByType, type Flags } from "../flags";
import { blameText } from "../formats/blame-text";
import { requireAnswers } from "../formats/closing";
import { originText, skippedText } from "../formats/text-report";
import { checkSources, requireSources } from "../inputs";
import { complain, jsonText, print } from "../terminal";

/** One object's owners, in both formats. Only the one that was asked for is worked out. */
interface Blamed {
  text(): string[];
  json(): BlamedObject;
}

interface Outcome {
  readonly blamed: readonly Blamed[];
  /** Whether something was left out. The reason has been printed. */
  readonly hasFailure: boolean;
}

export async function blameCommand(words: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const isLive = selectsByType(flags) || (words.length > 0 && words.every(mayNameLiveObjects));
  const { blamed, hasFailure } = await (isLive ? blameLive(reader, words, flags) : blameInputs(reader, words, flags));
  if (flags.output === "json")
    print([jsonText({ version: 1, context: reader.origin.context, objects: blamed.map((one) => one.json()) })]);
  else for (const one of blamed) print(one.text());
  return hasFailure ? 2 : 0;
}

/** A file or folder of that name wins over a type. */
function mayNameLiveObjects(word: string): boolean {
  return /^[a-z][^/\\]*(\/[^/]+)?$/i.test(word) && !/\.(ya?ml|json)$/.test(word) && !DISK.stat(word);
}

async function blameLive(reader: ClusterReader, words: readonly string[], flags: Flags): Promise<Outcome> {
  if (words.length === 0) throw new UsageError("-A and -l select live objects. Name their type, such as deployments.");
  const scopes = await namedScopes(reader, choiceOf(words, flags)).catch((error: unknown) => {
    const mayBeMistypedPath = error instanceof UsageError && !selectsByType(flags);
    throw mayBeMistypedPath ? new UsageError(`${error.message} No file or folder has that name either.`) : error;
  });
  const identities = (await Promise.all(scopes.map((scope) => identitiesIn(reader, scope)))).flat();
  if (identities.length === 0) throw new UsageError("No object matches. Check the namespace and the selector.");
  const failures = new Set<string>();
  const reading = identities.map(async (identity): Promise<Blamed[]> => {
    try {
      const object = await readLive(reader, identity);
      const { live, target } = object;
      const masking = { also: secretPointersIn(object, live) };
      const heading = describeIdentity(identity) + originText(reader.origin);
      const text = (): string[] => blameText(heading, blameValue(live, target, masking), target, false);
      return [{ text, json: () => blameObject(identity, live, target) }];
    } catch (error) {
      if (!isExpectedFailure(error)) throw error;
      failures.add(error.message);
      return [];
    }
  });
  const blamed = (await Promise.all(reading)).flat();
  failures.forEach(complain);
  return { blamed, hasFailure: failures.size > 0 };
}

async function identitiesIn(reader: ClusterReader, scope: Scope): Promise<Identity[]> {
  if (scope.name !== undefined) return [identityOfRef({ ...scope, name: scope.name })];
  if (!isCluster(reader))
    throw new UsageError("A snapshot does not contain all the objects of a type. Name each object as TYPE/NAME.");
  const identities: Identity[] = [];
  await forEachObject(reader, [scope], (object) => identities.push(identityIn(scope, object)));
  return identities;
}

async function blameInputs(reader: ClusterReader, paths: readonly string[], flags: Flags): Promise<Outcome> {
  const inputs = await checkSources(await requireSources(paths, flags, reader), flags, reader);
  const { checked } = inputs;
  if (flags.output === "json") skippedText(inputs.skipped).forEach(complain);
  else print(skippedText(inputs.skipped));
  requireAnswers(inputs);
  const blamed = checked.flatMap((item) => blameItem(item, reader) ?? []);
  return { blamed, hasFailure: inputs.hasFailure || blamed.length < checked.length };
}

function blameItem(checked: Checked, { origin }: ClusterReader): Blamed | undefined {
  const { entry, input, offset, analysis } = checked;
  const apply = applyOf(analysis);
  const file = shownPath(input.path);
  if (!apply || entry.type !== "object") {
    complain(`${analysis ? describeIdentity(analysis.identity) : file}: ${findingsOfItem(checked)[0]?.message ?? ""}`);
    return undefined;
  }
  const { target, identity } = apply;
  const { lines } = input.manifest;
  const writtenLines = (): BlamedLine[] => {
    const spans = safeSpansOf(checked);
    const blamed = blameLines(entry.node, entry.value, target, lines, offset);
    return blamed.map((row) => ({ ...row, text: safeLine(lines, row.line, spans) }));
  };
  const text = (): string[] => {
    // A Secret's text cannot be shown as written, and rendered text has no lines of the user's.
    const sharesLines = input.manifest.entries.some(
      (other) => other.entry !== entry && other.entry.document.dialect === "json",
    );
    const asWritten = !input.rendering && isSafeAsWritten(checked) && !sharesLines;
    const rows = asWritten ? writtenLines() : blameValue(entry.value, target, { asSecret: apply.mayBeSecret });
    const state = target.live ? originText(origin) : ", not on the cluster yet";
    return blameText(`${describeIdentity(identity)} (${file})${state}`, rows, target, asWritten);
  };
  const json = (): BlamedObject =>
    blameObject(identity, entry.value, target, {
      file,
      lineOf: (pointer) =>
        input.rendering ? undefined : lines.at(nearestNode(entry.node, pointer).head.start + offset).line,
      safePath: (path) => safePath(apply, path),
    });
  return { text, json };
}
