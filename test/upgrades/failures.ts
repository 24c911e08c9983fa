export type Cause =
  "conflict" | "adoption" | "pending" | "forcing client-side" | "unknown field" | "validation" | "another cause";

/** One of the errors with which Helm ended. */
export interface Failure {
  cause: Cause;
  /** As `Kind/name`, if Helm names one. */
  object: string | undefined;
  /** The fields of a conflict. */
  paths: string[];
  /** Helm stops at an object that it cannot create, and then tells nothing about the others. */
  onCreate: boolean;
  text: string;
}

const CAUSES: [Cause, RegExp][] = [
  ["conflict", /Apply failed with \d+ conflict/],
  ["adoption", /exists and cannot be imported/],
  ["pending", /another operation .* is in progress/],
  ["forcing client-side", /forceConflicts enabled when serverSideApply disabled/],
  ["unknown field", /field not declared in schema|unknown field/],
  ["validation", / is invalid: /],
];

export function failuresIn(stderr: string): Failure[] {
  // Warnings come first, and one of them repeats the error.
  const error = stderr.slice(Math.max(0, stderr.search(/^Error: /m))).trim();
  return error.split(/ && |\n(?=conflict occurred|server-side apply failed)/).map((text) => {
    const cause = CAUSES.find(([, pattern]) => pattern.test(text))?.[0] ?? "another cause";
    const paths = cause === "conflict" ? conflictsIn(text) : [];
    return { cause, object: objectIn(text), paths, onCreate: text.includes("failed to create resource"), text };
  });
}

function conflictsIn(text: string): string[] {
  const paths = [...text.matchAll(/(?:^- |conflict with "[^\n]*?: )(\.[^\n]+)$/gm)].map(([, path]) => path);
  if (paths.length !== Number(/with (\d+) conflict/.exec(text)![1])) throw new Error(`Unreadable conflicts: ${text}`);
  return paths;
}

function objectIn(text: string): string | undefined {
  const patterns = [
    /object [\w-]+\/(?<name>\S+) \S+, Kind=(?<kind>\w+)/,
    /\([\w-]+\/(?<name>\S+); \S+, Kind=(?<kind>\w+)\)/,
    /(?<kind>[A-Z]\w+)(?:\.[\w.]+)? "(?<name>[^"]+)" (?:in namespace|is invalid)/,
  ];
  const found = patterns.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  return found && `${found.kind}/${found.name}`;
}
