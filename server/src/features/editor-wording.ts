import { plainText, quoted } from "../base/wording";
import { shortName } from "../fields/path";
import { commandLine, fullMessage } from "../findings/advice/command-line";
import { sentencesOf, type CommandRemedy, type Message } from "../findings/advice/remedy";
import type { Action } from "../managers/hint";
import type { EditorScope } from "../workspace/settings";
import type { Refused } from "./answers";

/** An editor names its own commands in place of flags. */
export const EDITOR_WORDS: Readonly<Record<Action, string>> = {
  "take-over": "with the quick fix",
  confirm: "Run Confirm with Server",
  migrate: "run Migrate from Client-Side Apply",
  "infer-deployer": "choose Automatic in Predict as…, and leave the settings for the manager and the mode at auto",
  "show-owners": "use Show Live Object",
  "show-diff": "use Diff with Live",
  "apply-unforced": "Use Apply",
  "choose-other-heir": "Let a different manager inherit its fields",
  "choose-no-heir": "Let nobody inherit its fields",
  "find-path": "Run Release a Field to see the fields that it owns",
};

/** A message on one line. Its advice names a quick fix where the editor can run one, and a command line elsewhere. */
export function editorMessage(message: Message, scope: EditorScope): string {
  const { advice } = message;
  const fix = advice && scope.hasClusterFixes ? purposeOf(advice.remedy) : undefined;
  if (!advice || fix === undefined) return fullMessage(message, scope, EDITOR_WORDS);
  return plainText(`${sentencesOf(message, EDITOR_WORDS)} ${advice.lead} the quick fix that ${fix}.`);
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

/** Lines of YAML that say something above or below an object. */
export function comments(lines: readonly string[]): string {
  return lines.map((line) => `# ${plainText(line)}\n`).join("");
}
