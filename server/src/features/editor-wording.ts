import { plainText, quoted } from "../base/wording";
import { shortName } from "../fields/path";
import { inEditorWords } from "../fields/phrases";
import { commandLine, fullMessage } from "../findings/advice/command-line";
import type { CommandRemedy, Message } from "../findings/advice/remedy";
import type { EditorScope } from "../workspace/settings";
import type { Refused } from "./answers";

/** A message as an editor shows it: on one line, and naming the editor's commands in place of flags. */
export function forEditor(message: string): string {
  return plainText(inEditorWords(message));
}

/** The same with its advice, which names a quick fix where the editor can run one, and a command line elsewhere. */
export function editorMessage({ message, advice }: Message, scope: EditorScope): string {
  const fix = advice && scope.hasClusterFixes ? purposeOf(advice.remedy) : undefined;
  if (advice && fix !== undefined) return forEditor(`${message} ${advice.lead} the quick fix that ${fix}.`);
  return fullMessage({ message: forEditor(message), advice }, scope);
}

export function refusedWith(reason: Message, scope: EditorScope): Refused {
  const { advice } = reason;
  const isCommand = advice && !(scope.hasClusterFixes && purposeOf(advice.remedy) !== undefined);
  return {
    kind: "refused",
    message: editorMessage(reason, scope),
    ...(isCommand ? { command: commandLine(advice.remedy, scope) } : {}),
  };
}

/** Undefined for a remedy that is no quick fix. */
function purposeOf(remedy: CommandRemedy): string | undefined {
  if (remedy.verb === "release") return `releases ${shortName(remedy.path)}`;
  if (remedy.verb !== "retire") return undefined;
  const manager = quoted(remedy.manager);
  if (remedy.movesVersion) return `moves the entry of ${manager}`;
  return remedy.manager === remedy.into ? `merges the entries of ${manager}` : `retires ${manager}`;
}
