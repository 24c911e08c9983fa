import { createInterface } from "node:readline/promises";
import { isatty } from "node:tty";
import { createColors } from "picocolors";
import { stringifyJson, unicodeEscape, type JsonObject } from "../base/json";
import { plainText } from "../base/wording";
import { UNATTENDED, type Job, type Progress } from "../system/jobs";

export const colors = createColors(isatty(1) && !process.env.NO_COLOR && process.env.TERM !== "dumb");

export function print(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

export function complain(message: string): void {
  process.stderr.write(`fieldwise: ${terminalSafe(message)}\n`);
}

/** Text from a file or the cluster, made harmless for a terminal and for the log of a CI runner. */
export function terminalSafe(text: string): string {
  return plainText(text.replaceAll("\t", " "))
    .replace(/##(?=\[|vso\[)/g, "# #")
    .replace(/^(\s*):(?=:)/, "$1: ");
}

export function headline(text: string): string {
  return colors.bold(terminalSafe(text));
}

// JSON.stringify leaves these raw, and a terminal would obey them.
const UNSAFE_IN_JSON = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

export function jsonText(value: object): string {
  return safeJson(stringifyJson(value as JsonObject, 2));
}

export function safeJson(json: string): string {
  return json.replace(UNSAFE_IN_JSON, unicodeEscape);
}

export function canAsk(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY && !process.stdin.readableEnded;
}

export async function ask(question: string): Promise<boolean> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => prompt.once("close", () => resolve("")));
  try {
    return /^y(es)?$/i.test(
      (await Promise.race([prompt.question(`${terminalSafe(question)} [y/N] `).catch(() => ""), closed])).trim(),
    );
  } finally {
    prompt.close();
  }
}

const PROGRESS_DELAY_MS = 500;

/** Shows the latest progress on the terminal, but only if the work takes long enough to wonder about. */
export async function withProgress<T>(work: (job: Job) => Promise<T>): Promise<T> {
  const startedAt = Date.now();
  let latest: Progress | undefined;
  const draw = (): void => {
    if (latest && Date.now() - startedAt >= PROGRESS_DELAY_MS)
      process.stderr.write(`\r\x1b[K${latest.message} ${latest.done}/${latest.total}`);
  };
  const timer = process.stderr.isTTY && process.env.TERM !== "dumb" ? setInterval(draw, 100) : undefined;
  try {
    return await work({ ...UNATTENDED, report: (progress) => (latest = progress) });
  } finally {
    clearInterval(timer);
    if (timer && Date.now() - startedAt >= PROGRESS_DELAY_MS) process.stderr.write("\r\x1b[K");
  }
}

/** Breaks prose at the terminal's width. Logs get whole lines, which can be searched. */
export function wrap(text: string, indent: string): string[] {
  const width = process.stdout.isTTY ? Math.max(process.stdout.columns - indent.length - 1, 40) : Infinity;
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines.map((line) => indent + line);
}
