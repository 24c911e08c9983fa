import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { itemsOf } from "../../../server/src/check/check";
import { checkItems } from "../../../server/src/check/run";
import { openSnapshot } from "../../../server/src/cluster/snapshots/snapshot";
import { readManifest } from "../../../server/src/manifest/manifest-file";
import { inputOfText } from "../../../server/src/sources/registry";
import { partial } from "../../support/in-memory";
import { temporaryFolder, writeFiles } from "../../support/process";
import { briefly } from "../../support/sandbox";

// `npm run record` made this file when the format was released. It must open for good, so it is never recorded again.
const VERSION_1 = readFileSync("test/fixtures/snapshot-v1.json", "utf8");
const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

function open(content: string | Buffer) {
  writeFiles(folder, { "snapshot.json": content });
  return openSnapshot(join(folder, "snapshot.json"));
}

test.each([
  ["as recorded", VERSION_1],
  ["reformatted", JSON.stringify(JSON.parse(VERSION_1), null, 2).replaceAll("\n", "\r\n")],
  ["as PowerShell redirects it", Buffer.from(`\ufeff${VERSION_1}`, "utf16le")],
])("format version 1 opens %s", async (_name, content) => {
  const items = itemsOf([inputOfText("-", readManifest(JSON.stringify(partial({ replicas: 2 }))))]);
  const [{ analysis }] = await checkItems(open(content), items, { flags: {}, settings: {}, mode: "auto" });
  expect(analysis!.findings.map(briefly)).toEqual(["conflict .spec.replicas kube-controller-manager"]);
});

test.each([
  [
    "newer",
    VERSION_1.replace('"version": 1', '"version": 2'),
    "has format version 2, and this Fieldwise reads up to version 1. Update Fieldwise.",
  ],
  ["cut short", VERSION_1.slice(0, 5000), "is damaged"],
  ["altered", VERSION_1.replace('"replicas":10', '"replicas":2'), "does not match its checksum"],
  ["some other JSON", "{}", "is not a Fieldwise snapshot"],
])("one that is %s is refused", (_name, content, message) => {
  expect(() => open(content)).toThrow(message);
});
