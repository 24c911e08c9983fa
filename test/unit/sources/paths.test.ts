import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { SourceFinder } from "../../../server/src/sources/registry";
import { DISK } from "../../../server/src/system/files";
import { isInside, PathMap, samePath } from "../../../server/src/system/paths";
import { fileAt } from "../../../server/src/workspace/state";
import { temporaryFolder, writeFiles } from "../../support/process";

function runOn(platform: NodeJS.Platform): void {
  const spy = vi.spyOn(process, "platform", "get").mockReturnValue(platform);
  onTestFinished(() => spy.mockRestore());
}

test.each([
  ["win32", "C:\\Shop\\Web.yaml", "c:/shop/web.yaml", true],
  ["win32", "C:\\shop\\base\\..\\", "\\\\?\\C:\\shop", true],
  ["win32", "\\\\Host\\Share\\a", "\\\\?\\UNC\\host\\share\\a", true],
  ["win32", "C:\\shop", "D:\\shop", false],
  ["darwin", "/Users/Ada/Caf\u00e9", "/users/ada/cafe\u0301/", true],
  ["darwin", "/a\\b", "/a/b", false],
  ["linux", "/shop/./base/../web.yaml", "/shop//web.yaml", true],
  ["linux", "/shop/Web.yaml", "/shop/web.yaml", false],
  ["linux", "/caf\u00e9", "/cafe\u0301", false],
] as const)("on %s, %s is the same as %s: %s", (platform, a, b, expected) => {
  expect(samePath(a, b, platform)).toBe(expected);
});

test.each([
  ["win32", "C:\\Shop", "c:/shop/base/web.yaml", true],
  ["win32", "c:\\", "C:\\shop", true],
  ["win32", "C:\\shop", "D:\\shop\\web.yaml", false],
  ["win32", "\\\\host\\share", "\\\\HOST\\share\\a", true],
  ["win32", "\\\\host\\share", "\\\\host\\shared\\a", false],
  ["darwin", "/Users/Ada", "/users/ada/web.yaml", true],
  ["linux", "/Shop", "/shop/web.yaml", false],
  ["linux", "/shop", "/shop/", true],
  ["linux", "/shop", "/shop/..hidden", true],
  ["linux", "/shop", "/shop-old/web.yaml", false],
  ["linux", "/shop", "/shop/../web.yaml", false],
  ["linux", "/", "/shop", true],
] as const)("on %s, %s holds %s: %s", (platform, folder, path, expected) => {
  expect(isInside(path, folder, platform)).toBe(expected);
});

test("on Windows, a map has one entry for a file, and an open file is found under either drive letter", () => {
  runOn("win32");
  const map = new PathMap([
    ["C:\\Shop\\web.yaml", 1],
    ["c:/shop/web.yaml", 2],
  ]);
  expect([...map]).toEqual([["C:\\Shop\\web.yaml", 2]]);
  const file = { path: "c:\\shop\\web.yaml" };
  expect(fileAt({ files: new Map([["uri", file]]) } as any, "C:\\Shop\\web.yaml")).toBe(file);
});

// Links stand in for a file system that ignores case.
test.runIf(process.platform === "linux")(
  "on macOS, an overlay that spells its base in another case uses it",
  async () => {
    const root = temporaryFolder();
    onTestFinished(() => rmSync(root, { recursive: true }));
    writeFiles(root, {
      "base/kustomization.yaml": "resources: [Web.yaml]",
      "base/web.yaml": "",
      "prod/kustomization.yaml": "resources: [../Base]",
    });
    symlinkSync("base", join(root, "Base"));
    symlinkSync("web.yaml", join(root, "base/Web.yaml"));
    const file = join(root, "base/web.yaml");
    expect(SourceFinder.open([root], DISK).isPart(file)).toBe(false);
    runOn("darwin");
    const sources = await SourceFinder.open([root], DISK).sourcesOf(file, { namespace: "" } as any);
    expect(sources.map((source) => source.label(root))).toEqual(["prod"]);
  },
);
