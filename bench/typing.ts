import { ok } from "node:assert";
import { LspClient } from "../test/support/lsp-client";
import { eventually } from "../test/support/process";
import type { Sandbox } from "../test/support/sandbox";
import { median, mediansOf, residentMegabytes, timed } from "./measure";
import type { Rig } from "./rig";
import { faster, row } from "./table";

/** Types over one replica count, so that each keystroke raises or clears a conflict. */
async function typist(box: Sandbox, file: string) {
  const lsp = await LspClient.start(box, { fieldManager: "ci" }, { records: false });
  await lsp.open(file, box.read(file));
  const text = lsp.text(file);
  const nearMiddle = Math.max(
    text.indexOf("replicas: 2", text.length / 2),
    text.lastIndexOf("replicas: 2", text.length / 2),
  );
  const before = text.slice(0, nearMiddle + "replicas: ".length).split("\n");
  const start = { line: before.length - 1, character: before.at(-1)!.length };
  let strokes = 0;
  const type = async (amount: number) => {
    const samples = [];
    for (let i = 0; i < amount; i++) {
      let sentAt = 0;
      const digit = ++strokes % 2 === 0 ? 2 : 3 + (strokes % 7);
      const diagnostics = await lsp.change(
        file,
        { start, end: { ...start, character: start.character + 1 } },
        String(digit),
        () => (sentAt = performance.now()),
      );
      samples.push(performance.now() - sentAt);
      ok(diagnostics.length === (digit === 2 ? 0 : 1));
    }
    return median(samples);
  };
  return { lsp, type };
}

async function keystrokeRow({ box, counter, dryRun, plane }: Rig, file: string, label: string, factor: number) {
  const { lsp, type } = await typist(box, file);
  await eventually(() => ok(counter.watches.size > 0));
  // kubectl goes straight to the server, so that the proxy neither slows it nor counts its requests.
  const kubectl = dryRun(`1.yaml --server ${plane.server}`);
  await kubectl();
  await type(20);
  counter.seen.length = 0;
  const [time, kubectlTime] = await mediansOf(
    15,
    () => type(20),
    () => timed(kubectl),
  );
  const requests = counter.seen.length;
  row(
    `Keystroke to diagnostics, ${label}`,
    `${faster(time, kubectlTime)}; ${requests} requests`,
    `${factor}× kubectl on one object; no request`,
    kubectlTime / time >= factor && requests === 0,
  );
  await lsp.stop();
}

export async function typingRows(rig: Rig): Promise<void> {
  await rig.thousand();
  rig.use(rig.counter.url);
  await keystrokeRow(rig, "1.yaml", "one object", 40);
  await keystrokeRow(rig, "1000.yaml", "1,000 objects", 18);

  rig.use(rig.plane.server);
  const { lsp, type } = await typist(rig.box, "1000.yaml");
  const sizes = [];
  for (let i = 0; i < 20; i++) sizes.push((await type(500), residentMegabytes(lsp.pid!)));
  await lsp.stop();
  const [early, late] = [Math.max(...sizes.slice(0, 10)), Math.max(...sizes.slice(10))];
  row(
    "Language server, 1,000 objects, 10,000 edits",
    `at most ${early.toFixed(0)} MB in the first half, ${late.toFixed(0)} MB in the second`,
    "under 250 MB, and flat",
    Math.max(early, late) < 250 && late < early * 1.1,
  );
}
