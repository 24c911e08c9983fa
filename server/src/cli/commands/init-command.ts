import { causeOf } from "../../base/errors";
import { UsageError } from "../../operations/errors";
import { proposeConfig } from "../../operations/init/proposal";
import { withAdditions } from "../../repository/config-edit";
import { DISK } from "../../system/files";
import { rootAround } from "../../system/git";
import { shownPath } from "../../system/paths";
import { writeText } from "../../system/replace-file";
import { connect } from "../connection";
import type { Flags } from "../flags";
import { toolsOf } from "../inputs";
import { ask, canAsk, complain, headline, print, terminalSafe, withProgress } from "../terminal";

export async function initCommand(_args: readonly string[], flags: Flags): Promise<number> {
  const setting = { disk: DISK, root: rootAround(process.cwd()), reader: connect(flags), tools: toolsOf(flags) };
  const { path, text, additions, gaps } = await withProgress((job) => proposeConfig({ ...setting, job }));
  const file = shownPath(path);
  const closing = gaps.map(terminalSafe);
  if (additions.length === 0) {
    print([...closing, `There is nothing to add to ${file}. "fieldwise sources" lists what is checked.`]);
    return 0;
  }
  print([
    headline(`To add to ${file}:`),
    "",
    ...withAdditions("", additions).split("\n").map(terminalSafe),
    ...closing,
  ]);
  if (!flags.yes && !(canAsk() && (await ask(`Write this to ${file}?`)))) {
    complain(canAsk() ? "Nothing was written." : "Nothing was written. To write it, add --yes.");
    return 2;
  }
  try {
    writeText(path, text);
  } catch (error) {
    throw new UsageError(`${file} could not be written (${causeOf(error)}). Check its permissions.`);
  }
  const next = additions.some(({ isOpen }) => isOpen)
    ? "Complete the entries that start with #, and then run"
    : "Next, run";
  print([`Wrote ${file}. ${next} "fieldwise plan".`]);
  return 0;
}
