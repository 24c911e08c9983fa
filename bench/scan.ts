import { ok, strictEqual } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { peakMegabytes, sideBySide } from "./measure";
import type { Rig } from "./rig";
import { faster, row } from "./table";

/** What a scan leaves out, and one type that is not stored. */
const NOT_SCANNED = /^(secrets|events|leases|componentstatuses)(\.|$)/;

/** Times `scan -A` beside a kubectl that fetches the same objects with their owners. */
export async function scanRows({ box }: Rig): Promise<void> {
  const listable = (await box.kubectl("api-resources --verbs=list -o name")).trim().split("\n");
  const get = ["get", listable.filter((type) => !NOT_SCANNED.test(type)).join(","), "-A"];
  const objects = (await box.kubectl([...get, "-o", "name"])).trim().split("\n").length;
  const scan = async (env = {}) => {
    const { code, stdout, stderr } = await box.fieldwise("scan -A", { env });
    ok(code === 0 && stdout.endsWith(`\n${objects} objects in context "admin": no findings.\n`), stdout + stderr);
    return stderr;
  };
  // Its output is thrown away, so that reading it does not count against kubectl.
  const dump = async () => {
    const args = [...get, "-o", "json", "--show-managed-fields"];
    const [code] = await once(spawn(box.info.kubectl, args, { env: box.env, stdio: "ignore" }), "exit");
    strictEqual(code, 0);
  };
  const megabytes = await peakMegabytes(box, scan);
  const [ours, theirs] = await sideBySide(3, scan, dump);
  row(
    `\`scan -A\`, ${objects.toLocaleString("en")} objects, against \`kubectl get -A -o json --show-managed-fields\``,
    `${faster(ours, theirs)}; ${megabytes.toFixed(0)} MB`,
    "3×; under 200 MB",
    theirs / ours >= 3 && megabytes < 200,
  );
}
