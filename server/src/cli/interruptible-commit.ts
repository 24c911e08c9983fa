import type { Cluster } from "../cluster/cluster";
import { TERMINAL_WORDS } from "../findings/advice/command-line";
import { sentencesOf } from "../findings/advice/remedy";
import { commit, type WriteResult } from "../operations/commit";
import { subjectOf, type WriteDraft } from "../operations/write-draft";
import { UNATTENDED } from "../system/jobs";
import { exitAfterOutput } from "./output";
import { complain, print, terminalSafe } from "./terminal";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/**
 * Writes the drafts, and prints each result as soon as it is known, so that the account is complete however the process
 * ends. The first signal lets the write under way finish, and the second ends the process at once.
 */
export async function commitAndReport(cluster: Cluster, drafts: readonly WriteDraft[]): Promise<WriteResult[]> {
  let reported = 0;
  const interruption = new AbortController();
  const { signal } = interruption;
  const report = (result: Omit<WriteResult, "state">): void => {
    reported++;
    print([terminalSafe(`${result.subject}: ${sentencesOf(result, TERMINAL_WORDS)}`)]);
  };
  const reportTheRest = (): void => {
    for (const [index, draft] of drafts.slice(reported).entries()) {
      const message = index === 0 ? "may or may not be written; check it." : "not written: cancelled";
      report({ subject: subjectOf(draft), message });
    }
  };
  const onSignal = (): void => {
    if (signal.aborted) {
      reportTheRest();
      return exitAfterOutput(2);
    }
    interruption.abort();
    complain("Stopping after the current write has finished. Press Ctrl+C again to stop immediately.");
  };

  for (const name of STOP_SIGNALS) process.on(name, onSignal);
  try {
    return await commit(cluster, drafts, { ...UNATTENDED, signal }, report);
  } catch (error) {
    reportTheRest();
    throw error;
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, onSignal);
  }
}
