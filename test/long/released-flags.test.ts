import { expect, test } from "vitest";
import { releasedContract } from "../support/contract/contract";
import { run } from "../support/process";
import { CLI } from "../support/sandbox";

/** What the command needs before its flags are looked at. */
const REQUIRED: Record<string, string[]> = { release: ["--field=.spec.replicas"] };
const ENDS_AT_ONCE = ["-h", "--help", "-V", "--version"];
const UNKNOWN = "--no-such-flag";

/** Switches can exclude each other, and so each has a run of its own. The flags with a value share theirs. */
function argumentLists(flags: Record<string, string[]>): string[][] {
  const entries = Object.entries(flags);
  const switches = entries.filter(([, values]) => values.length === 0).map(([flag]) => [flag]);
  const withValues = entries.flatMap(([flag, values]) =>
    values.map((value) => (flag.startsWith("--") ? `${flag}=${value}` : flag + value)),
  );
  return [...switches, withValues];
}

test.each(Object.entries(releasedContract().commands))("%s accepts each released flag", async (command, flags) => {
  for (const given of argumentLists(flags)) {
    // The parser names the first flag that it does not know, so it has accepted all before it. Nothing is carried out.
    const args = [command, ...(REQUIRED[command] ?? []), ...given, UNKNOWN];
    const { code, stdout, stderr } = await run(process.execPath, [CLI, ...args], { env: {} });
    if (ENDS_AT_ONCE.includes(given[0]))
      expect([code, stdout], args.join(" ")).toEqual([0, expect.stringMatching(/./)]);
    else expect([code, stderr], args.join(" ")).toEqual([2, expect.stringContaining(`unknown option '${UNKNOWN}'`)]);
  }
});
