// The flags of `helm upgrade` and `helm install`, in Helm 3 and 4, and Helm's environment.
import { nonEmpty } from "../../base/json";
import { GivenFlags, type DeployFlags, type FlagTable } from "../deployer-flags";
import { SourceError } from "../program";
import type { Statement } from "../source";
import type { Setting, Upgrade } from "./upgrade";

const SETTINGS = ["set", "set-string", "set-json", "set-file", "set-literal"];
/** These are handed on to the Helm that fetches or renders the chart. */
const FETCHING = `repo= version= devel plain-http username= password= pass-credentials ca-file= cert-file= key-file=
  insecure-skip-tls-verify verify keyring= registry-config= repository-config= repository-cache=`;
const RENDERING = "post-renderer= post-renderer-args= enable-dns skip-schema-validation";
const REUSING = "reuse-values reset-values reset-then-reuse-values";

export const UPGRADE_FLAGS: FlagTable = {
  modelled: `values|f= ${SETTINGS.join("= ")}= ${FETCHING} ${RENDERING} ${REUSING} install|i server-side= force-conflicts
    take-ownership skip-crds create-namespace no-hooks dependency-update namespace|n= kube-context= kubeconfig=`,
  ignored: `atomic rollback-on-failure cleanup-on-fail wait wait-for-jobs timeout= history-max= description= labels|l=
    disable-openapi-validation dry-run hide-notes hide-secret render-subchart-notes output|o= help|h debug color= colour=
    burst-limit= qps= content-cache= kube-token= kube-as-user= kube-as-group= kube-ca-file= kube-tls-server-name=
    kube-insecure-skip-tls-verify`,
  unchecked: "force force-replace recreate-pods kube-apiserver=",
};

export const INSTALL_FLAGS: FlagTable = {
  ...UPGRADE_FLAGS,
  modelled: UPGRADE_FLAGS.modelled.replace("server-side=", "server-side"),
  unchecked: `${UPGRADE_FLAGS.unchecked} replace generate-name|g name-template=`,
};

type Switches = "takeOwnership" | "skipCrds" | "skipHooks" | "createNamespace" | "buildsDependencies";

export interface HelmFlags extends DeployFlags, Pick<Upgrade, Switches | "action" | "reuseFlags" | "renderFlags"> {
  readonly helm?: string;
  readonly release?: string;
  readonly values?: readonly string[];
  readonly settings?: readonly Setting[];
  readonly fetchFlags?: readonly string[];
  readonly serverSide?: string;
}

/** Where Helm deploys if no flag says so. */
export function helmDefaultsIn(env: NodeJS.ProcessEnv): Statement {
  return { namespace: nonEmpty(env.HELM_NAMESPACE), context: nonEmpty(env.HELM_KUBECONTEXT) };
}

export function unmodelledIn(env: NodeJS.ProcessEnv): string[] {
  return nonEmpty(env.HELM_KUBEAPISERVER) === undefined ? [] : ["HELM_KUBEAPISERVER"];
}

function helmFlagsOf(given: GivenFlags, env: NodeJS.ProcessEnv): HelmFlags {
  const namesIn = (list: string): string[] => list.match(/[\w-]+/g) ?? [];
  const defaults = helmDefaultsIn(env);
  return {
    kubeconfig: given.last("kubeconfig"),
    context: nonEmpty(given.last("kube-context")) ?? defaults.context,
    namespace: nonEmpty(given.last("namespace")) ?? defaults.namespace,
    values: given.all("values"),
    settings: SETTINGS.flatMap((name) => given.all(name).map((argument) => ({ flag: `--${name}`, argument }))),
    fetchFlags: given.spelled(namesIn(FETCHING)),
    renderFlags: given.spelled(namesIn(RENDERING)),
    reuseFlags: namesIn(REUSING).flatMap((name) => (given.isOn(name) ? `--${name}` : [])),
    serverSide: given.last("server-side"),
    forceConflicts: given.isOn("force-conflicts"),
    takeOwnership: given.isOn("take-ownership"),
    skipCrds: given.isOn("skip-crds"),
    skipHooks: given.isOn("no-hooks"),
    createNamespace: given.isOn("create-namespace"),
    buildsDependencies: given.isOn("dependency-update"),
    unmodelled: [...given.unmodelled, ...unmodelledIn(env)],
  };
}

const FIELDWISE_FLAGS = ["output", "help", "force-conflicts", "namespace", "kubeconfig"];

/** Takes Helm's flags out of a command line of Fieldwise. */
export function takeHelmFlags(words: readonly string[], env: NodeJS.ProcessEnv): [HelmFlags, rest: string[]] {
  const given = new GivenFlags(UPGRADE_FLAGS, words, (name) => FIELDWISE_FLAGS.includes(name));
  return [helmFlagsOf(given, env), given.rest];
}

/** `words` follow the name of the program. */
export function readHelmCommand(words: readonly string[], env: NodeJS.ProcessEnv): HelmFlags {
  const isInstall = words.find((word) => word === "install" || word === "upgrade") === "install";
  const given = new GivenFlags(isInstall ? INSTALL_FLAGS : UPGRADE_FLAGS, words);
  const isUnnamed = given.positionals.length === 2 && (given.isOn("generate-name") ?? given.last("name-template"));
  const [verb, release, helm, ...more] = isUnnamed ? given.positionals.toSpliced(1, 0, "generated") : given.positionals;
  if (verb !== "install" && verb !== "upgrade")
    throw new SourceError('Fieldwise predicts "helm upgrade" and "helm install". Give one of these after --.');
  if (helm === undefined || more.length > 0)
    throw new SourceError(
      `"helm ${verb}" takes a release and a chart. Look for a variable that is not set, and write a flag that Fieldwise may not know as --flag=value.`,
    );
  const action = verb === "upgrade" && given.isOn("install") ? undefined : verb;
  const unmodelled = [...given.unmodelledOrUnknown, ...unmodelledIn(env)];
  return { ...helmFlagsOf(given, env), helm, release, action, unmodelled };
}
