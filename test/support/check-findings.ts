import { expect } from "vitest";
import { history, partial, placedFindings, type Setting } from "./in-memory";

const HEAD = ["apiVersion: apps/v1", "kind: Deployment", "metadata: {name: web}"];
const MARKER = /^# *\^+ /;

/**
 * Checks that a manifest has exactly the findings that are marked in it, each under the columns that it covers:
 *
 *     spec:
 *       replicas: 2
 *     # ^^^^^^^^^^^ conflict: scaler
 *
 * The managers follow the code. Where a finding starts in the first column, the `#` stands for the first `^`.
 * A text with no `kind` is the rest of the Deployment `web`.
 */
export function checkFindings(setting: Setting, fixture: string): void {
  const written = withoutIndentation(fixture);
  const expected = written.some((line) => line.startsWith("kind:")) ? written : [...HEAD, ...written];
  const lines = expected.filter((line) => !MARKER.test(line));
  const findings = placedFindings(`${lines.join("\n")}\n`, setting);
  expect(findings.filter(({ start, end }) => start.line !== end.line || start.line > lines.length)).toEqual([]);
  const marked = lines.flatMap((line, index) => [
    line,
    ...findings.filter(({ start }) => start.line === index + 1).map(markerOf),
  ]);
  expect(marked.join("\n")).toBe(expected.join("\n"));
}

/** The live Deployment `web`, in which one manager has applied these fields. */
export function ownedBy(manager: string, { spec, metadata }: any): any {
  return history([[manager, partial(spec, metadata)]]);
}

function markerOf({ code, managers, start, end }: ReturnType<typeof placedFindings>[number]): string {
  const carets = " ".repeat(start.column - 1) + "^".repeat(end.column - start.column);
  return `#${carets.slice(1)} ${code}${managers.length > 0 ? `: ${managers.join(", ")}` : ""}`;
}

function withoutIndentation(fixture: string): string[] {
  const lines = fixture.replace(/^\n/, "").trimEnd().split("\n");
  const indentation = lines[0].length - lines[0].trimStart().length;
  return lines.map((line) => line.slice(indentation));
}
