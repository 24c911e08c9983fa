// docs/findings.md, which is installed with the program. It has a section for each code, with the code as its heading.
import { join } from "node:path";

/** The bundles are in dist/, beside docs/. */
export function findingsPagePath(): string {
  return join(__dirname, "..", "docs", "findings.md");
}

/** A code's section as Markdown, without its heading. Links become their text, since they work only beside the other pages. */
export function sectionOf(page: string, code: string): string | undefined {
  const sections = page.replaceAll("\r\n", "\n").split(/^## /m);
  return sections
    .find((section) => section.startsWith(`${code}\n`))
    ?.slice(code.length)
    .replace(/\[([^\]]+)\]\([^)]+\)/g, "$1")
    .trim();
}
