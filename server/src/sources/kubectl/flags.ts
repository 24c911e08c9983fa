// The flags of `kubectl apply`.
import { nonEmpty } from "../../base/json";
import { defaultFlagsFor } from "../../cluster/kubeconfig/kuberc";
import { KUBECTL, KUBECTL_CLIENT_SIDE } from "../../managers/client-side-entries";
import { GivenFlags, type DeployFlags, type FlagTable } from "../deployer-flags";
import type { FilesFlags } from "../files/files";
import type { KustomizeFlags } from "../kustomize/kustomize";
import { SourceError } from "../program";
import { parentNamed } from "./applyset";

export const APPLY_FLAGS: FlagTable = {
  modelled: `filename|f= kustomize|k= recursive|R server-side force-conflicts field-manager= prune applyset=
    namespace|n= context= kubeconfig= kuberc=`,
  ignored: `dry-run wait timeout= cascade grace-period= output|o= template= allow-missing-template-keys show-managed-fields
    all prune-allowlist= help|h as= as-group= as-uid= user= username= password= token= client-certificate= client-key=
    certificate-authority= insecure-skip-tls-verify tls-server-name= cache-dir= disable-compression request-timeout=
    match-server-version profile= profile-output= v|v= vmodule= log-flush-frequency= warnings-as-errors`,
  unchecked: "force overwrite openapi-patch validate selector|l= subresource= record server|s= cluster=",
  harmless: { overwrite: /^true$/, "openapi-patch": /^true$/, validate: /^(strict|true)$/ },
};

export interface KubectlFlags extends DeployFlags, FilesFlags, KustomizeFlags {
  /** The parent of the ApplySet whose other objects are pruned. */
  readonly applyset?: string;
}

/** `words` follow the name of the program. */
export function readKubectlCommand(words: readonly string[], env: NodeJS.ProcessEnv): KubectlFlags {
  const kuberc = nonEmpty(new GivenFlags(APPLY_FLAGS, words).last("kuberc")) ?? env.KUBERC;
  const given = new GivenFlags(APPLY_FLAGS, [...defaultFlagsFor("apply", { ...env, KUBERC: kuberc }), ...words]);
  const [filename, overlay] = [given.all("filename").flatMap((list) => list.split(",")), given.last("kustomize")];
  if (given.positionals.join() !== "apply" || (filename.length === 0) === (overlay === undefined))
    throw new SourceError(
      'Fieldwise predicts "kubectl apply" with either -f or -k, and no other word. Write a flag that Fieldwise may not know as --flag=value.',
    );
  const isServerSide = given.isOn("server-side");
  if (given.isOn("force-conflicts") && !isServerSide)
    throw new SourceError("kubectl refuses --force-conflicts without --server-side. Add that, or leave it out.");
  const [parent, namespace] = [given.last("applyset"), nonEmpty(given.last("namespace"))];
  if (parent !== undefined && !given.isOn("prune"))
    throw new SourceError("kubectl refuses --applyset without --prune. Add that, or leave it out.");
  const applyset = parent !== undefined && parentNamed(parent) ? parent : undefined;
  if (applyset !== undefined && namespace === undefined)
    throw new SourceError("kubectl refuses this --applyset without a namespace. Add -n to the command.");
  const otherPruning = given.isOn("prune") && applyset === undefined ? [parent ? "--applyset" : "--prune"] : [];
  return {
    filename,
    kustomize: overlay === undefined ? [] : [overlay],
    recursive: given.isOn("recursive"),
    kubeconfig: given.last("kubeconfig"),
    context: nonEmpty(given.last("context")),
    namespace,
    clientSide: !isServerSide,
    forceConflicts: given.isOn("force-conflicts"),
    fieldManager: given.last("field-manager") ?? (isServerSide ? KUBECTL : KUBECTL_CLIENT_SIDE),
    applyset,
    unmodelled: [...given.unmodelledOrUnknown, ...otherPruning],
  };
}
