const MAX_LENGTH = 28;

/** The names that cloud tools generate, each with its shorter forms. */
const GENERATED = [
  { pattern: /^arn:aws[\w-]*:eks:([^:]+):(\d+):cluster\/(.+)$/, forms: ["$3", "$3 ($1)", "$3 ($2)", "$3 ($1, $2)"] },
  { pattern: /^gke_([^_]+)_([^_]+)_(.+)$/, forms: ["$3", "$3 ($1)", "$3 ($2)", "$3 ($1, $2)"] },
  { pattern: /^.+@(.+)\.([^.]+)\.eksctl\.io$/, forms: ["$1", "$1 ($2)"] },
];

/** A name for where there is little room. It never reads like that of another of the kubeconfig's contexts. */
export function shortContextName(name: string, allNames: readonly string[]): string {
  const taken = new Set(allNames.filter((other) => other !== name).flatMap((other) => [other, ...shortFormsOf(other)]));
  return shortFormsOf(name).find((form) => !taken.has(form)) ?? name;
}

function shortFormsOf(name: string): string[] {
  const generated = GENERATED.find(({ pattern }) => pattern.test(name));
  if (generated) return generated.forms.map((form) => name.replace(generated.pattern, form));
  const half = MAX_LENGTH / 2;
  return name.length > MAX_LENGTH ? [`${name.slice(0, half - 1)}…${name.slice(-half)}`] : [];
}
