import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PAGES } from "../support/docs";

const read = (path: string) => readFileSync(path, "utf8");
const withoutCodeBlocks = (page: string) => read(page).replace(/^```[^]*?^```/gm, "");
const captured = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), ([, part]) => part);

function anchorsOf(page: string): string[] {
  return captured(withoutCodeBlocks(page), /^#+ (.*)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("the README lists every page of the manual", () => {
  const listed = captured(read("README.md").split("## Manual")[1], /\]\((docs\/[^)]+)\)/g);
  expect(["README.md", ...listed].sort()).toEqual(PAGES.toSorted());
});

test("every link in the manual leads to a file, and to a heading in it", () => {
  const links = [...PAGES, "ARCHITECTURE.md", "CHANGELOG.md", "CONTRIBUTING.md"].flatMap((page) =>
    captured(withoutCodeBlocks(page), /\]\((?!https:)([^)]+)\)/g).map((link) => ({ page, link })),
  );
  const broken = links.filter(({ page, link }) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
});

test("every message that the troubleshooting page quotes is on one line of the code", () => {
  const lines = ["server/src", "client/src"]
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)))
    .filter((path) => path.endsWith(".ts"))
    .flatMap((path) => read(path).split("\n"));
  const messages = captured(read("docs/troubleshooting.md"), /^\| `([^`]+)` +\|/gm);
  const isInCode = (message: string) => {
    const parts = message.split("…").map((part) => part.trim());
    return lines.some((line) => parts.every((part) => line.includes(part)));
  };
  expect(messages.length).toBeGreaterThan(5);
  expect(messages.filter((message) => !isInCode(message))).toEqual([]);
});
