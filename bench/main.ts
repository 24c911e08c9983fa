// npm run bench -- [--manifest FILE] [--chart FOLDER] [GROUP]...
// Fieldwise and other tools side by side, on a real API server. CONTRIBUTING.md explains how to read it.
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { checkRows, largeCheckRows, planRows } from "./check";
import { crowdedRows } from "./crowded";
import { editorRows } from "./editor";
import { fluxEditorRows } from "./flux-editor";
import { longListRows } from "./long-lists";
import { refusalRows } from "./refusals";
import { startRig, type Rig } from "./rig";
import { largeChartRows, manyChartsRows, schemaRows } from "./repositories";
import { scanRows } from "./scan";
import { fluxRows, tracingRows, workspaceRows } from "./sources";
import { typingRows } from "./typing";

// The scan reads what the groups before it have deployed, and a large chart's CRDs would swell the schemas.
const GROUPS: Record<string, (rig: Rig) => Promise<void>> = {
  check: checkRows,
  plan: planRows,
  typing: typingRows,
  large: largeCheckRows,
  scan: scanRows,
  refusals: refusalRows,
  editor: editorRows,
  lists: longListRows,
  crowded: crowdedRows,
  tracing: tracingRows,
  workspace: workspaceRows,
  schemas: schemaRows,
  charts: manyChartsRows,
  "large-chart": (rig) => largeChartRows(rig, values.chart),
  flux: fluxRows,
  "flux-editor": fluxEditorRows,
};

const { values, positionals } = parseArgs({
  options: { manifest: { type: "string" }, chart: { type: "string" } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !Object.hasOwn(GROUPS, name));
if (unknown) {
  console.error(`There is no group "${unknown}". Choose from: ${Object.keys(GROUPS).join(", ")}.`);
  process.exit(2);
}

const rig = await startRig(values.manifest);
try {
  const { gitVersion } = await rig.box.api.must("GET", "/version");
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, Kubernetes ${gitVersion}\n`);
  console.log("| Work | Measured | Target | |\n| --- | --- | --- | --- |");
  for (const name of positionals.length > 0 ? positionals : Object.keys(GROUPS)) {
    rig.use(rig.plane.server);
    await GROUPS[name](rig);
  }
} finally {
  await rig.stop();
}
process.exit();
