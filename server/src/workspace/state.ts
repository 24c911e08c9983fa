import type { LocatedItem } from "../check/report/locate";
import type { LiveObjectResult } from "../check/report/result";
import type { Code, Severity } from "../findings/finding";
import type { RepositoryIndex } from "../repository/repository-index";
import type { Tools } from "../sources/program";
import type { Source } from "../sources/source";
import type { Unchecked } from "../sources/unchecked";
import type { Files } from "../system/files";
import { PathMap, samePath } from "../system/paths";
import type { OpenFile } from "./open-file";
import type { FileRange, TextRange } from "./places";
import type { EditorScope, Settings } from "./settings";

/** Everything that an answer is computed from. It never changes: each change in the workspace makes a new one. */
export interface WorkspaceState {
  readonly root: string;
  readonly settings: Settings;
  readonly tools: Tools;
  /** With the text of the open files, as it was when the typing last paused. */
  readonly disk: Files;
  readonly commandScope: EditorScope;
  /** What the workspace deploys. It is the one part that is kept up to date in place. */
  readonly index: RepositoryIndex;
  /** By URI. */
  readonly files: ReadonlyMap<string, OpenFile>;
  readonly checkedOnDisk: readonly DiskResult[];
  /** The reasons why the last write was refused, in the files that have not changed since. */
  readonly refusals: PathMap<readonly FileDiagnostic[]>;
}

/** A finding as an editor draws it in one file. */
export interface FileDiagnostic {
  readonly range: TextRange;
  readonly severity: Severity;
  readonly code: Code | "unchecked" | "refused";
  /** The fact, in one short line. */
  readonly message: string;
  /** The explanation and the advice, or nothing. */
  readonly details: string;
  readonly related: readonly (FileRange & { readonly message: string })[];
  /** The label of the overlay, release or other built source that it is about. */
  readonly source?: string;
  /** Set where the findings of several sources stand side by side. */
  readonly namesSource?: true;
}

/** What Check Workspace found for one source, or for files that no source here reads. */
export interface DiskResult {
  readonly source?: Source;
  /** The files that it was made from. */
  readonly files: readonly string[];
  /** The file that shows what is about the whole source. It is the source's own where it can be. */
  readonly home: string;
  readonly located: readonly LocatedItem[];
  readonly pruned: readonly LiveObjectResult[];
  readonly unchecked: readonly Unchecked[];
  /** When its changes happen, if a controller decides that. */
  readonly when?: string;
  /** Why the source could not be checked at all. */
  readonly problem?: string;
}

/** The part of a state that stays until the settings or the context change. */
export type Configuration = Pick<WorkspaceState, "index" | "tools" | "disk" | "settings">;

export function fileAt({ files }: WorkspaceState, path: string): OpenFile | undefined {
  return [...files.values()].find((file) => samePath(file.path, path));
}

export function refusalsWhere(
  { refusals }: WorkspaceState,
  isKept: (path: string, row: FileDiagnostic) => boolean,
): WorkspaceState["refusals"] {
  const kept = Array.from(refusals, ([path, rows]) => [path, rows.filter((row) => isKept(path, row))] as const);
  return new PathMap(kept.filter(([, rows]) => rows.length > 0));
}
