// The editor in a Flux repository of about 450 objects, as multiples of one render of the open file's source.
import { ok } from "node:assert";
import { EDIT_DELAY_MS } from "../server/src/workspace/workspace";
import { runIn } from "../test/controllers/replay";
import { LspClient } from "../test/support/lsp-client";
import { countRuns } from "../test/support/runs";
import { duration, mediansOf, timed } from "./measure";
import type { Rig } from "./rig";
import { deployFluxRepository } from "./sources";
import { row } from "./table";

const [SOURCES, OBJECTS_PER_SOURCE] = [30, 14];

export async function fluxEditorRows(rig: Rig): Promise<void> {
  const { box, apps } = await deployFluxRepository(rig, SOURCES, OBJECTS_PER_SOURCE);
  const file = `apps/7/${apps[7].own.findIndex(({ kind }) => kind === "Deployment")}.yaml`;
  const render = () => timed(() => runIn(box, "kustomize", ["build", "apps/7"]));
  const open = async (lsp: LspClient) => {
    await lsp.open(file, box.read(file));
    ok((await lsp.status(file)).summary === "unchanged");
  };
  const firstAnswer = async () => {
    const lsp = await LspClient.start(box, {}, { records: false });
    return timed(() => open(lsp)).finally(() => lsp.stop());
  };

  const lsp = await LspClient.start(box, {}, { records: false });
  await open(lsp);
  /** Both requests are answered once the pause and the work after it have ended. */
  const editUntil = (method: string) => async () => {
    const time = await timed(async () => {
      await lsp.replace(file, "image: ", "image: x");
      await lsp.request(method, { uri: lsp.uri(file) });
    });
    ok((await lsp.status(file)).summary === "no conflicts");
    return time - EDIT_DELAY_MS;
  };
  const [one, edited, planned] = await mediansOf(
    21,
    render,
    editUntil("fieldwise/nextFinding"),
    editUntil("fieldwise/plan"),
  );
  await lsp.stop();
  const [first] = await mediansOf(5, firstAnswer);
  const takeRenders = countRuns(box, { kustomize: ["build"] });
  await firstAnswer();
  const renders = takeRenders();

  const multiple = (time: number) => `${duration(time)} against ${duration(one)}: ${(time / one).toFixed(1)} renders`;
  const where = `${SOURCES} Flux Kustomizations, ${SOURCES * (OBJECTS_PER_SOURCE + 1)} objects`;
  row(
    `The first answer, ${where}`,
    `${multiple(first)}; ${renders} sources built`,
    "its own source and the root",
    renders <= 2,
  );
  row("An edit there, from the end of the pause to the findings", multiple(edited), "3 renders", edited <= 3 * one);
  row("The same to the Plan view, which also traces the changed line", multiple(planned));
}
