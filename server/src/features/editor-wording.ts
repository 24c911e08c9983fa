import { plainText, quoted } from "../base/wording";
import { shortName } from "../fields/path";
import { commandLine, fullMessage } from "../findings/advice/command-line";
import { sentencesOf, type CommandRemedy, type Message } from "../findings/advice/remedy";
import type { Action } from "../managers/hint";
import type { EditorScope } from "../workspace/settings";
import type { FileDiagnostic } from "../workspace/state";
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

/** A row of Problems is read at about this many characters. */
export const ROW_WIDTH = 100;
/** A fact is rather given whole than cut for these few. */
const SLACK = 15;
/** The ends of sentences and clauses. A quoted value may hold any of those, and is passed over. */
const BREAKS = /"(?:[^"\\]|\\.)*"|(\. |[:;] |, (?=(?:because|although|but|so|and|which|since|or) ))/g;

/** A message as its fact, in one line of about `width`, and all the rest. */
export function briefly(
  said: Message,
  scope: EditorScope,
  width = ROW_WIDTH,
): Pick<FileDiagnostic, "message" | "details"> {
  const whole = editorMessage(said, scope);
  const standsFor = said.headline && plainText(said.headline.standsFor);
  if (said.headline && standsFor !== undefined && whole.startsWith(standsFor))
    return { message: plainText(said.headline.text), details: whole.slice(standsFor.length).trimStart() };
  return splitFact(whole, width);
}

/** A very short sentence, such as "Cannot build the overlay.", is followed by the start of its cause. */
export function splitFact(text: string, width = ROW_WIDTH): Pick<FileDiagnostic, "message" | "details"> {
  const breaks = Array.from(text.matchAll(BREAKS), ({ 1: sign = "", index }) => ({ sign, index }));
  const sentenceEnd = breaks.find(({ sign, index }) => sign === ". " && index > width / 3)?.index ?? text.length - 1;
  if (sentenceEnd < width + SLACK)
    return { message: text.slice(0, sentenceEnd + 1), details: text.slice(sentenceEnd + 2) };
  const clause = breaks.findLast(({ sign, index }) => sign !== "" && index < width + SLACK && index > width / 2);
  const space = text.lastIndexOf(" ", width);
  const end = clause?.index ?? (space > width / 2 ? space : width);
  const rest = text.slice(end + (clause?.sign.length ?? 0)).trimStart();
  return { message: `${text.slice(0, end)}…`, details: `…${rest}` };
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
