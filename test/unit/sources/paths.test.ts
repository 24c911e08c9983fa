import { expect, test } from "vitest";
import { isInside, samePath } from "../../../server/src/sources/paths";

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
  expect(isInside(folder, path, platform)).toBe(expected);
});
