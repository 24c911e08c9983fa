import type { TestProject } from "vitest/node";
import { startControlPlane, type ClusterInfo } from "./control-plane";
import {
  argoProgram,
  browserEditorPrograms,
  fluxProgram,
  helm3Program,
  helmfileProgram,
  kubernetesPrograms,
  orSkip,
  renderPrograms,
  type BrowserEditor,
  type RenderPrograms,
} from "./programs";

declare module "vitest" {
  interface ProvidedContext {
    cluster: ClusterInfo | undefined;
    render: RenderPrograms | undefined;
    editor: BrowserEditor | undefined;
    hasArgo: boolean;
  }
}

/** Gets the programs of a tier, and starts one control plane for all its tests. */
export default async function setUp(project: TestProject) {
  const programs = await orSkip(`the ${project.name} tests`, kubernetesPrograms());
  const render = programs && (await orSkip(`the ${project.name} tests of Kustomize and Helm`, renderPrograms()));
  const helm3 = render && (await orSkip(`the ${project.name} tests of Helm 3`, helm3Program()));
  const flux = render && (await orSkip(`the ${project.name} tests of Flux`, fluxProgram()));
  const helmfile = render && project.name === "long" && (await orSkip("the tests of helmfile", helmfileProgram()));
  const argo = render && project.name === "long" && (await orSkip("the tests of Argo CD", argoProgram()));
  project.provide("hasArgo", Boolean(argo));
  // A sandbox builds its PATH in this order, so Helm 3 comes last and `helm` stays Helm 4.
  project.provide(
    "render",
    render && { ...render, ...(helm3 && { helm3 }), ...(flux && { flux }), ...(helmfile && { helmfile }) },
  );
  project.provide(
    "editor",
    programs && project.name.endsWith("editor")
      ? await orSkip("the tests that click through the editor", browserEditorPrograms())
      : undefined,
  );
  const plane = programs && (await startControlPlane(programs));
  project.provide("cluster", plane && JSON.parse(JSON.stringify(plane)));
  return plane?.stop;
}
