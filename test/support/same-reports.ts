import { readdirSync } from "node:fs";
import { expect } from "vitest";
import type { LspClient } from "./lsp-client";
import { eventually } from "./process";
import type { Sandbox } from "./sandbox";

const distinct = (items: object[]) =>
  [...new Set(items.map((item) => JSON.stringify(item)))].sort().map((text) => JSON.parse(text));

/**
 * Checks the whole repository on the command line, with Check Workspace, and by opening one file after another.
 * All three have to agree. Gives the command line's result.
 */
export async function expectSameReports(box: Sandbox, lsp: LspClient) {
  const ofCommand = await box.check([]);
  const { objects, unchecked } = ofCommand.report;
  const files = (readdirSync(box.cwd, { recursive: true }) as string[]).filter((file) => /^[^.].*\.yaml$/.test(file));

  const { message } = await lsp.request("fieldwise/checkWorkspace", { uris: files.map((file) => lsp.uri(file)) });
  expect(message).toMatch(`Checked ${objects.filter(({ verdict }: any) => verdict !== "delete").length} object`);
  const placed = ofCommand.findings.flatMap(({ file, line, code }) => (file ? `${file}:${line} ${code}` : []));
  const shown = () => files.flatMap((file) => lsp.brief(file).map((row) => `${file}:${row}`));
  await eventually(() =>
    expect(
      shown()
        .filter((row) => !row.endsWith(" unchecked"))
        .sort(),
    ).toEqual(placed.sort()),
  );

  const reports = [];
  for (const file of files) {
    reports.push(await lsp.open(file, box.read(file)));
    // A file that several sources read has a report for each.
    for (const source of (await lsp.status(file))?.sourceChoices ?? []) {
      await lsp.request("fieldwise/chooseSource", { uri: lsp.uri(file), source });
      reports.push(await lsp.check(file));
    }
    await lsp.close(file);
  }
  expect(distinct(reports.flatMap((report) => report.objects))).toEqual(distinct(objects));
  expect(distinct(reports.flatMap((report) => report.unchecked))).toEqual(distinct(unchecked));
  return ofCommand;
}
