import { ok } from "node:assert";
import { OVER_THE_LIMITS, runUnderSmallHeap } from "../test/support/oversized";
import { duration, timed } from "./measure";
import type { Rig } from "./rig";
import { row } from "./table";

export async function refusalRows({ box }: Rig): Promise<void> {
  const times = [];
  for (const text of OVER_THE_LIMITS.map((input) => input.text()))
    times.push(await timed(async () => ok((await runUnderSmallHeap(box.home, text)).code === 1)));
  row(
    `Slowest refusal of ${times.length} oversized inputs, 512 MB heap`,
    duration(Math.max(...times)),
    "within 5 s",
    Math.max(...times) < 5000,
  );
}
