import { splitApiVersion } from "../fields/kind-schema";
import { spell } from "../fields/path";
import { plainText, shellWords } from "../fields/wording";
import type { CommandScope, CommandWord } from "../sources/source";
import type { CommandRemedy, Message, ReleaseRemedy, RetireRemedy } from "./remedy";

/** A remedy as one line, ready to paste into a shell. */
export function commandLine(remedy: CommandRemedy, scope: CommandScope): string {
  const variable = scope.kubeconfigList === undefined ? "" : `KUBECONFIG=${shellWords([scope.kubeconfigList])} `;
  // With :? the shell stops where the variable is not set, and does not run the command with an empty value.
  const spelled = wordsOf(remedy, scope).map((word) =>
    typeof word === "string"
      ? shellWords([word])
      : `${shellWords(word.prefix ? [word.prefix] : [])}"\${${word.variable}:?}"`,
  );
  return plainText(variable + spelled.join(" "));
}

/** A message with the command that it advises, if any, at its end. */
export function fullMessage({ message, advice }: Message, scope: CommandScope): string {
  return advice ? `${message} ${advice.lead}: ${commandLine(advice.remedy, scope)}` : message;
}

function wordsOf(remedy: CommandRemedy, scope: CommandScope): CommandWord[] {
  switch (remedy.verb) {
    case "release":
      return fieldwise(remedy, ["--field", spell(remedy.path), "--field-manager", remedy.manager], scope);
    case "retire":
      return fieldwise(remedy, [remedy.manager, "--into", remedy.into], scope);
    case "deploy":
      return remedy.command({ ...scope, context: remedy.context }, remedy.mode);
  }
}

function fieldwise(
  remedy: ReleaseRemedy | RetireRemedy,
  rest: readonly string[],
  { kubeconfig, context }: CommandScope,
): string[] {
  const { verb, object } = remedy;
  const { group, version } = splitApiVersion(object.apiVersion);
  const qualifier = remedy.verb === "retire" && remedy.movesVersion ? `.${version}.${group}` : "";
  return [
    ...["fieldwise", verb, `${object.kind.toLowerCase()}${qualifier}/${object.name}`, ...rest],
    ...(object.namespace === undefined ? [] : ["-n", object.namespace]),
    ...(kubeconfig ? ["--kubeconfig", kubeconfig] : []),
    ...(context ? ["--context", context] : []),
  ];
}
