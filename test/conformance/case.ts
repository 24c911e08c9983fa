// CONTRIBUTING.md describes the format of a case.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const FOLDER = "test/conformance/cases";
const MARK = / *#@ (?:conflict|overwrite) (.*)$/gm;

export const MANIFEST = "manifest.yaml";

export interface Case {
  files: Record<string, string>;
  manager: string;
  mode: "server-side" | "client-side";
  needsServer: boolean;
  /** Findings that the server's answer does not show, each as "code path". */
  expects: string[];
  /** Where each conflict or overwrite must stand, as "line manager". */
  marks: string[];
}

export const CASE_NAMES = readdirSync(FOLDER, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".txtar"))
  .sort();

export function readCase(name: string): Case {
  const [head, ...sections] = readFileSync(join(FOLDER, name), "utf8").split(/^(?=-- \S+ --$)/m);
  const header = (key: string) => Array.from(head.matchAll(new RegExp(`^${key}: *(.*)$`, "gm")), ([, value]) => value);
  const files = Object.fromEntries(sections.map((section) => /^-- (\S+) --\n([^]*)/.exec(section)!.slice(1)));
  const marked: string = files[MANIFEST];
  return {
    files: { "setup.sh": "", ...files, [MANIFEST]: marked.replace(MARK, "") },
    manager: header("manager")[0],
    mode: header("mode").includes("client-side") ? "client-side" : "server-side",
    needsServer: header("needs-server").length > 0,
    expects: header("expects"),
    marks: [...marked.matchAll(MARK)].flatMap(({ index, 1: managers }) =>
      managers.split(/, */).map((manager) => `${marked.slice(0, index).split("\n").length} ${manager}`),
    ),
  };
}
