import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { codeOf } from "../base/errors";

export function requireWritable(file: string): void {
  fs.accessSync(file, fs.constants.W_OK);
}

/** Keeps the file's owner, permissions and links. Neither a full disk nor another reader meets half of it. */
export function replaceFile(path: string, text: string): void {
  const file = fs.realpathSync(path);
  const { mode, uid, gid } = fs.statSync(file);
  const draft = `${file}.${randomUUID()}`;
  try {
    fs.writeFileSync(draft, text, { mode: 0o600, flush: true });
    fs.chownSync(draft, uid, gid);
    fs.chmodSync(draft, mode);
    fs.renameSync(draft, file);
  } catch (error) {
    // A file that is mounted into a container, or that belongs to someone else, can be written only in place.
    if (!["EBUSY", "EXDEV", "EPERM", "EACCES"].includes(codeOf(error) ?? "")) throw error;
    fs.writeFileSync(file, text);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** For a report. It may go to a file that a CI runner has opened, or to a device, so it is written in place. */
export function writeText(path: string, text: string): void {
  fs.writeFileSync(path, text);
}
