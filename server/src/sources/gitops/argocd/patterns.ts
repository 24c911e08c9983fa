import picomatch from "picomatch";

const OPTIONS = { dot: true, nonegate: true, noextglob: true };

/** In most of Argo CD's patterns, `*` also matches a slash. */
export function matches(pattern: string, text: string): boolean {
  if (pattern === text || pattern === "*") return true;
  const flat = (one: string): string => one.replaceAll("/", "\u2215");
  return pattern !== "" && picomatch.isMatch(flat(text), flat(pattern), OPTIONS);
}

/** Here `*` stays within one part of the path. */
export function matchesPath(pattern: string, path: string, noglobstar = false): boolean {
  return pattern !== "" && picomatch.isMatch(path, pattern, { ...OPTIONS, noglobstar });
}

/** The folders of a pattern before its first wildcard. */
export function fixedPartOf(pattern: string): string {
  return pattern.replace(/[^/]*[*?[{].*/s, "");
}
