import { displayPath } from "../disk";
import { KUBECTL_RULES } from "../kubectl-rules";
import { pathKey } from "../paths";
import { buildOfRendering, type Source } from "../source";
import { filesOf, layersOf } from "./kustomization";
import { renderOverlay } from "./rendering";

/** A Kustomize overlay, as `kubectl apply -k` deploys it. */
export function overlaySource(folder: string): Source {
  const id = `kustomize ${pathKey(folder)}`;
  const source: Source = {
    id,
    deployId: id,
    noun: "overlay",
    path: folder,
    deployer: KUBECTL_RULES,
    writePolicy: { kind: "allowed" },
    label: (cwd) => displayPath(folder, cwd),
    isRepresentedBy: () => true,
    files: () => filesOf(layersOf(folder)),
    build: async (_cluster, tools) => buildOfRendering(source, await renderOverlay(folder, tools)),
  };
  return source;
}
