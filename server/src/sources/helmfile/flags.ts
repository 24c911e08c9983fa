// The flags of `helmfile sync` and `helmfile apply`.
import { nonEmpty } from "../../base/json";
import { GivenFlags, type DeployFlags, type FlagTable } from "../deployer-flags";
import { unmodelledIn } from "../helm/flags";
import { SourceError } from "../program";

const HANDED_ON = ["environment", "selector", "state-values-set", "state-values-set-string", "state-values-file"];
const CHOOSING = "environment|e= selector|l= state-values-set= state-values-set-string= state-values-file=";

const SYNC_FLAGS: FlagTable = {
  modelled: `${CHOOSING} file|f= namespace|n= kube-context= kubeconfig=`,
  ignored: `quiet|q debug color no-color log-level= interactive|i concurrency= context= wait wait-for-jobs timeout=
    hide-notes skip-refresh skip-needs detailed-exitcode suppress-diff suppress-secrets show-secrets skip-diff-on-install
    output= enable-live-output disable-force-update description= allow-no-matching-release`,
  unchecked: "args= sync-args= set= values= chart|c= helm-binary|b= post-renderer= post-renderer-args=",
};

export interface HelmfileFlags extends DeployFlags {
  /** Empty for the one that helmfile finds in the current folder. */
  readonly helmfile?: string;
  /** Such as `--environment=prod`. */
  readonly helmfileFlags?: readonly string[];
}

/** Takes helmfile's flags out of a command line of Fieldwise. */
export function takeHelmfileFlags(words: readonly string[], env: NodeJS.ProcessEnv): [HelmfileFlags, rest: string[]] {
  const given = new GivenFlags({ modelled: CHOOSING, ignored: "", unchecked: "" }, words);
  return [{ helmfileFlags: handedOn(given), unmodelled: unmodelledIn(env) }, given.rest];
}

/** `words` follow the name of the program. */
export function readHelmfileCommand(words: readonly string[], env: NodeJS.ProcessEnv): HelmfileFlags {
  const given = new GivenFlags(SYNC_FLAGS, words);
  if (!["sync", "apply"].includes(given.positionals.join()))
    throw new SourceError(
      'Fieldwise predicts "helmfile sync" and "helmfile apply". Write a flag that Fieldwise may not know as --flag=value.',
    );
  return {
    helmfile: given.last("file") ?? env.HELMFILE_FILE_PATH ?? "",
    helmfileFlags: handedOn(given),
    kubeconfig: given.last("kubeconfig"),
    context: nonEmpty(given.last("kube-context")),
    namespace: nonEmpty(given.last("namespace")),
    unmodelled: [...given.unmodelledOrUnknown, ...unmodelledIn(env)],
  };
}

function handedOn(given: GivenFlags): string[] {
  return HANDED_ON.flatMap((name) => given.all(name).map((value) => `--${name}=${value}`));
}
