import { Uri, window } from "vscode";
import { showRefusal } from "../notices";
import type { Server } from "../server";
import { itemOf } from "./pickers";
import type { Targets } from "./targets";
import type { WriteFlow } from "./write-flow";

/** Applies the manifests of a folder. Where it has overlays, the user picks one, since each is another environment. */
export async function applyFolder(server: Server, targets: Targets, flow: WriteFlow, folder: Uri): Promise<unknown> {
  const found = await server.askUnlessCancelled("Fieldwise", "fieldwise/folderSources", { uri: folder.toString() });
  if (found?.kind !== "sources") return found && showRefusal(found, server.log);
  const sources = found.sources.map(({ label, noun, uri }) => itemOf({ label, description: noun, source: label, uri }));
  const plain = { label: "The plain manifests in this folder" };
  const picked =
    sources.length === 0
      ? plain
      : await window.showQuickPick([...sources, ...(found.hasPlainFiles ? [plain] : [])], {
          title: "What should be applied?",
        });
  if (picked === plain) return flow.run(await targets.files(folder), { verb: "apply" });
  const { uri, source } = sources.find((item) => item === picked) ?? {};
  if (uri === undefined || source === undefined) return;
  await window.showTextDocument(Uri.parse(uri));
  await server.ask("fieldwise/chooseSource", { uri, source });
  return flow.run([{ uri }], { verb: "apply" });
}
