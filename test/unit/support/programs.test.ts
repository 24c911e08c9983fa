import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { mustRun, temporaryFolder, writeFiles } from "../../support/process";
import { unpackVerified } from "../../support/programs";

test("a downloaded archive is unpacked only if its checksum matches", async () => {
  const folder = temporaryFolder();
  writeFiles(folder, { "envtest/etcd": "program" });
  await mustRun("tar", ["-czf", "archive.tar.gz", "envtest"], { cwd: folder });
  const archive = readFileSync(join(folder, "archive.tar.gz"));
  const server = createServer((_request, response) => response.end(archive)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  await expect(unpackVerified(url, "0".repeat(128), join(folder, "out"))).rejects.toThrow(
    "does not match its checksum",
  );
  expect(existsSync(join(folder, "out"))).toBe(false);
  await unpackVerified(url, createHash("sha512").update(archive).digest("hex"), join(folder, "out"));
  expect(readFileSync(join(folder, "out/envtest/etcd"), "utf8")).toBe("program");
});
