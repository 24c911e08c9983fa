// `fieldwise init` in the editor.
import { UsageError } from "../operations/errors";
import { proposeConfig } from "../operations/init/proposal";
import { withAdditions } from "../repository/config-edit";
import { asksToDeclare } from "../sources/declaration";
import { DISK } from "../system/files";
import type { Job } from "../system/jobs";
import { isInside } from "../system/paths";
import type { OpenFile } from "../workspace/open-file";
import { pathOf, uriOf, type TextRange } from "../workspace/places";
import type { FileDiagnostic, WorkspaceState } from "../workspace/state";
import type { Workspace } from "../workspace/workspace";
import type { ProposedSources } from "./answers";
import { diagnosticsOf } from "./diagnostics";

/** For the repository around this file, or else for the workspace's first. */
export async function proposeSources(workspace: Workspace, uri: string, job: Job): Promise<ProposedSources> {
  const { index, settings, tools } = workspace.state;
  const root = index.roots.find((one) => isInside(pathOf(uri) ?? "", one)) ?? index.roots[0];
  if (root === undefined || !settings.trusted)
    throw new UsageError("Sources can be declared only for a folder that is open and trusted.");
  const { live, reader } = workspace.connections.for();
  if (reader.origin.recordedAt !== undefined)
    throw new UsageError("A snapshot does not show what is deployed. Clear the setting fieldwise.snapshot first.");
  const { path, before, text, additions } = await proposeConfig({
    disk: DISK,
    root,
    reader: live ?? reader,
    tools,
    job,
  });
  const added = withAdditions("", additions);
  return { kind: "proposal", uri: uriOf(path), context: reader.origin.context, before, after: text, added };
}

/** The notes in this range whose remedy is a declaration, as for a source that is a guess. */
export function notesAskingToDeclare(state: WorkspaceState, file: OpenFile, { start }: TextRange): FileDiagnostic[] {
  // Such a note stands on the first line.
  if (start.line > 1 || !state.settings.hasCommands || !state.settings.trusted) return [];
  return diagnosticsOf(file, state.commandScope).filter(
    ({ code, message, details }) => code.startsWith("un") && asksToDeclare(`${message} ${details}`),
  );
}
