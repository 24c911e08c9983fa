// Who owns a field, as a hover and as hints.
import type { Hover, InlayHint, Range } from "vscode-languageserver";
import { escaped } from "../features/markdown";
import { hoverAt } from "../features/owners/hover";
import { hintsIn } from "../features/owners/owner-hints";
import { diagnosticsOfOpenFile } from "../features/problems";
import type { OpenFile } from "../workspace/open-file";
import type { WorkspaceState } from "../workspace/state";
import { titlesOfActions, type ActionRequest } from "./code-actions";
import { COMMANDS, type NamedFix } from "./messages";
import { fromPosition, fromRange, toPosition, toRange } from "./positions";

/** More would push the owners out of sight. */
const MAX_LINKS = 3;

export async function provideHover(request: ActionRequest, now: number): Promise<Hover | undefined> {
  const { state, file, range: at } = request;
  const [owners, advice] = await Promise.all([
    hoverAt(file, fromPosition(at.start), now, state),
    state.settings.hasCommands ? adviceAt(request) : [],
  ]);
  const paragraphs = [...advice, ...(advice.length > 0 && owners ? ["---"] : []), ...(owners?.paragraphs ?? [])];
  if (paragraphs.length === 0) return undefined;
  return {
    contents: { kind: "markdown", value: paragraphs.join("\n\n") },
    range: owners?.range && toRange(owners.range),
  };
}

/** The extension shows only the first line of a diagnostic, so the rest follows here, after links to its fixes. */
async function adviceAt(request: ActionRequest): Promise<string[]> {
  const { state, file, range } = request;
  const offset = file.lines.offsetAt(fromPosition(range.start));
  const here = diagnosticsOfOpenFile(state, file).filter(
    ({ range: { start, end } }) => file.lines.offsetAt(start) <= offset && offset <= file.lines.offsetAt(end),
  );
  if (here.length === 0) return [];
  const titles = (await titlesOfActions(request)).slice(0, MAX_LINKS);
  const links = titles.map((title) => {
    const fix: NamedFix = { uri: file.uri, range, title };
    const query = encodeURIComponent(JSON.stringify([fix])).replace(/[()]/g, (sign) => (sign === "(" ? "%28" : "%29"));
    // Without a title of its own, a link shows its address.
    return `[${escaped(title)}](command:${COMMANDS.runFix}?${query} "Run this quick fix")`;
  });
  const details = new Set(here.map((diagnostic) => escaped(diagnostic.details)));
  return [links.join("  \n"), ...details].filter(Boolean);
}

export function provideInlayHints(state: WorkspaceState, file: OpenFile, range: Range, now: number): InlayHint[] {
  const hints = hintsIn(file, fromRange(range), state.settings.inlayHints, now);
  return hints.map((hint) => ({ ...hint, position: toPosition(hint.position), paddingLeft: true }));
}
