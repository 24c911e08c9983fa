import { ok } from "node:assert";
import { startControlPlane } from "../test/support/control-plane";
import { mustRun } from "../test/support/process";
import { kubernetesPrograms } from "../test/support/programs";
import { FaultProxy } from "../test/support/proxy";
import { Sandbox } from "../test/support/sandbox";
import { slowLink } from "./slow-link";
import { asYaml, copiesOf, sampleObjects } from "./workload";

export type Rig = Awaited<ReturnType<typeof startRig>>;

/** What every group of rows works with: one API server, reached directly, over a slow link, or through a counting proxy. */
export async function startRig(manifest: string | undefined) {
  const samples = sampleObjects(manifest);
  const plane = await startControlPlane(await kubernetesPrograms());
  const box = await Sandbox.create(plane);
  const link = await slowLink(plane.server, 30);
  const counter = await FaultProxy.start(plane);
  const kubectl = (args: string) => () =>
    mustRun(plane.kubectl, args.split(" "), { cwd: box.cwd, env: box.env, timeout: 900_000 });
  const workload = (count: number, namespaceOf: (index: number) => string) => copiesOf(samples, count, namespaceOf);

  /** Applies the objects as kubectl would, and writes them to a file. */
  async function deploy(file: string, objects: any[]): Promise<void> {
    const namespaces = new Set(objects.map(({ metadata }) => metadata.namespace));
    await Promise.all([...namespaces].map((name) => box.api.createNamespace(name)));
    await Promise.all(objects.map((object) => box.api.apply(object, "kubectl")));
    box.write(file, asYaml(objects));
  }

  async function deployThousand(): Promise<any[]> {
    const objects = workload(1000, () => "thousand");
    await deploy("1000.yaml", objects);
    box.write("1.yaml", asYaml([objects.find(({ kind }) => kind === "Deployment")]));
    return objects;
  }
  let thousand: Promise<any[]> | undefined;

  return {
    plane,
    box,
    link,
    counter,
    kubectl,
    workload,
    deploy,
    /** Several groups share 1000.yaml, and 1.yaml with one of its Deployments. */
    thousand: () => (thousand ??= deployThousand()),
    use: (server: string) => box.configure({ server }),
    dryRun: (file: string) => kubectl(`apply --server-side --dry-run=server -f ${file}`),
    /** A check that must find every object unchanged. It gives its standard error. */
    check:
      (file: string, command = "check") =>
      async (env = {}) => {
        const { code, stdout, stderr } = await box.fieldwise(`${command} ${file}`, { env });
        ok(code === 0 && /: [\d,]+ unchanged\.$/m.test(stdout), stdout + stderr);
        return stderr;
      },
    async stop() {
      link.close();
      counter.close();
      await plane.stop();
    },
  };
}
