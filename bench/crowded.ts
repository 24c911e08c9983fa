import { ok } from "node:assert";
import { randomBytes } from "node:crypto";
import { LspClient } from "../test/support/lsp-client";
import { configMap } from "../test/support/objects";
import { peakMegabytes } from "./measure";
import type { Rig } from "./rig";
import { row } from "./table";
import { asYaml } from "./workload";

export async function crowdedRows({ box, check, deploy, link, use }: Rig): Promise<void> {
  const metadata = { namespace: "crowded" };
  const parts = Array.from({ length: 17 }, (_, i) => configMap({ mode: "calm" }, `part-${i}`, metadata));
  await deploy("17.yaml", parts);
  // Random text, so that compression hides little of what is read.
  const dashboard = (i: number) =>
    configMap({ panel: randomBytes(75_000).toString("base64") }, `dashboard-${i}`, metadata);
  await Promise.all(Array.from({ length: 1000 }, (_, i) => box.api.apply(dashboard(i), "grafana")));
  use(link.url);
  await check("17.yaml")();

  const takeMegabytes = () => {
    const { bytes } = link.received;
    link.received.bytes = 0;
    return bytes / 1e6;
  };
  takeMegabytes();
  const held = await peakMegabytes(box, check("17.yaml"));
  const byCheck = takeMegabytes();
  const lsp = await LspClient.start(box, {}, { records: false });
  const { objects } = await lsp.open("5.yaml", asYaml(parts.slice(0, 5)));
  ok(objects.length === 5 && objects.every(({ verdict }: any) => verdict === "unchanged"));
  await lsp.stop();
  const byEditor = takeMegabytes();
  row(
    "17 objects (5 in the editor) among 1,000 of 100 KB",
    `${byCheck.toFixed(1)} MB read (${byEditor.toFixed(1)} MB); ${held.toFixed(0)} MB held`,
    "under 5 MB read",
    Math.max(byCheck, byEditor) < 5,
  );
}
