import { differences, spellPointer } from "../../server/src/fields/differences";
import type { Sandbox } from "../support/sandbox";
import type { Interference } from "./kinds";
import { runKubectl } from "./kubectl";

export const RECORD = "kubectl.kubernetes.io/last-applied-configuration";

/** Throws with only the places that differ, since a whole object is too long to read. */
export function assertSame(what: string, actual: any, expected: any): void {
  const lines = differences(actual, expected).map(
    ({ pointer, left, right }) => `${spellPointer(pointer)} is ${JSON.stringify(left)}, not ${JSON.stringify(right)}`,
  );
  if (lines.length > 0) throw new Error([`${what}:`, ...lines].join("\n  "));
}

/** An object's values and owners, without what tells two objects with the same history apart. */
export function comparable(live: any): { values: any; owners: Record<string, object> } | undefined {
  if (!live) return undefined;
  const allocated = (key: string, value: unknown) => (/^(clusterIPs?|nodePort)$/.test(key) ? "allocated" : value);
  const values = JSON.parse(JSON.stringify(live, allocated).replaceAll(live.metadata.name, "NAME"));
  const entries: any[] = live.metadata.managedFields ?? [];
  for (const key of ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"])
    delete values.metadata[key];
  const owners = entries.map((entry) => [
    [entry.manager, entry.operation, entry.subresource].join(" "),
    entry.fieldsV1,
  ]);
  return { values, owners: Object.fromEntries(owners) };
}

/** The values that a workload runs with. */
export function withoutRecord(live: any): any {
  const { values } = comparable(live)!;
  const annotations = { ...values.metadata.annotations };
  Reflect.deleteProperty(annotations, RECORD);
  return { ...values, metadata: { ...values.metadata, annotations } };
}

/** Two objects with one history. Fieldwise writes to the subject, and never to the twin. */
export class Twins {
  readonly names: [subject: string, twin: string];

  constructor(
    private readonly box: Sandbox,
    private readonly type: string,
    private readonly header: { apiVersion: string; kind: string },
    id: number,
  ) {
    this.names = [`subject-${id}`, `twin-${id}`];
  }

  /** The file under the name of the subject, and under that of the twin. */
  manifests(file: any = {}): any[] {
    return this.names.map((name) => ({ ...this.header, ...file, metadata: { ...file.metadata, name } }));
  }

  subject(): Promise<any> {
    return this.box.live(this.manifests()[0]);
  }

  twin(): Promise<any> {
    return this.box.live(this.manifests()[1]);
  }

  /** The server may refuse an interference, and then does so for both objects. */
  async interfere(how: Interference): Promise<void> {
    const { box } = this;
    const objects = this.names.map((name) => `${this.type}/${name}`);
    if (how.by === "kubectl") await runKubectl(box, [...how.verb, ...objects, ...how.rest]);
    if (how.by === "editor") {
      const env = { KUBE_EDITOR: `sed -i.old '${how.script}'`, TMPDIR: box.home, SHELL: "/bin/sh" };
      await runKubectl(box, ["edit", "--validate=false", ...objects], { env });
    }
    for (const manifest of this.manifests(how.by === "applier" ? how.content : {})) {
      const url = await box.urlOf(manifest);
      if (how.by === "applier") await box.api.send("PATCH", `${url}?fieldManager=add-on`, manifest, "apply");
      if (how.by === "autoscaler") await box.autoscale(manifest, how.replicas);
    }
  }

  /** kubectl has no release or retire, so after one of those the twin is given the subject's owners and annotation. */
  async copyOwnership(): Promise<void> {
    const { annotations, managedFields } = (await this.subject()).metadata;
    const record = annotations?.[RECORD]?.replace(...this.names) ?? null;
    const [, twin] = this.manifests();
    await this.box.patch(twin, "tests", { metadata: { annotations: { [RECORD]: record } } });
    await this.box.patch(twin, "tests", { metadata: { managedFields: managedFields ?? [{}] } });
  }

  async remove(): Promise<void> {
    for (const manifest of this.manifests()) await this.box.api.send("DELETE", await this.box.urlOf(manifest));
  }
}
