import { stringify } from "yaml";
import { itemsOf } from "../../server/src/check/check";
import { checkItems } from "../../server/src/check/run";
import { chooseContext, loadKubeconfig } from "../../server/src/cluster/kubeconfig/kubeconfig";
import { LiveCluster } from "../../server/src/cluster/live/live-cluster";
import { isClash } from "../../server/src/findings/finding";
import type { ApplyOptions } from "../../server/src/managers/applier";
import { readManifest } from "../../server/src/manifest/manifest-file";
import { draftApply } from "../../server/src/operations/apply/apply";
import { commit, isDone } from "../../server/src/operations/commit";
import { UsageError } from "../../server/src/operations/errors";
import { draftMigrate } from "../../server/src/operations/ownership/migrate";
import { draftRelease } from "../../server/src/operations/ownership/release";
import { draftRetire } from "../../server/src/operations/ownership/retire";
import type { WriteDraft, Refusal } from "../../server/src/operations/write-draft";
import { inputOfText } from "../../server/src/sources/registry";
import { writtenFixes } from "../support/in-memory";
import type { Sandbox } from "../support/sandbox";
import type { Deployer } from "./kubectl";

/** How a write ended. `clashes` are the paths that would have to be taken over. */
export type Ending = { done: true } | { done: false; reason: string; clashes: string[] };

/** The product's checks and writes, called in this process. With no deployer, it infers one. */
export class Product {
  private readonly cluster: LiveCluster;

  constructor(private readonly box: Sandbox) {
    this.cluster = new LiveCluster(chooseContext(loadKubeconfig([box.kubeconfig]), "admin"), { env: box.env });
  }

  async check(manifest: object, deployer?: Deployer) {
    const [{ analysis }] = await checkItems(this.cluster, itemsIn(manifest), optionsFor(deployer));
    const { applier, findings } = analysis!;
    const fixes = findings.flatMap((found) =>
      writtenFixes(analysis!, found).map(({ fixed }) => ({
        path: found.path,
        steps: found.steps!,
        file: fixed.request.object.value,
        warns: fixed.findings.some(({ code }) => code === "removal"),
      })),
    );
    return { deployer: { manager: applier.manager, mode: applier.mode } as Deployer, findings, fixes };
  }

  apply(manifest: object, deployer: Deployer | undefined, takeOver: string[]): Promise<Ending> {
    return this.write(() => draftApply(this.cluster, itemsIn(manifest), optionsFor(deployer), takeOver));
  }

  migrate(manifest: object, manager: string): Promise<Ending> {
    const options = optionsFor({ manager, mode: "server-side" });
    return this.write(async () => (await draftMigrate(this.cluster, itemsIn(manifest), options)).drafts);
  }

  release(manifest: any, manager: string, path: string): Promise<Ending> {
    return this.write(async () => [await draftRelease(this.cluster, this.identityOf(manifest), manager, [path])]);
  }

  retire(manifest: any, manager: string, heir: string | undefined): Promise<Ending> {
    return this.write(async () => [await draftRetire(this.cluster, this.identityOf(manifest), manager, heir)]);
  }

  close(): void {
    this.cluster.close();
  }

  private identityOf({ apiVersion, kind, metadata: { name } }: any) {
    return { apiVersion, kind, name, namespace: this.box.namespace };
  }

  private async write(preview: () => Promise<(WriteDraft | Refusal)[]>): Promise<Ending> {
    try {
      const drafts = await preview();
      const refusal = drafts.find((draft) => draft.kind === "refused");
      const clashes = refusal?.checked?.analysis?.findings.filter(isClash).map(({ path }) => path) ?? [];
      if (refusal) return { done: false, reason: refusal.reasons.map(({ message }) => message).join(" "), clashes };
      const results = await commit(this.cluster, drafts as WriteDraft[]);
      const stop = results.find(({ state }) => !isDone(state));
      return stop ? { done: false, reason: stop.message, clashes: [] } : { done: true };
    } catch (error) {
      if (error instanceof UsageError) return { done: false, reason: error.message, clashes: [] };
      throw error;
    }
  }
}

function itemsIn(manifest: object) {
  const text = stringify(manifest, { version: "1.1", aliasDuplicateObjects: false });
  return itemsOf([inputOfText("-", readManifest(text))]);
}

function optionsFor(deployer: Deployer | undefined): ApplyOptions {
  return { flags: { manager: deployer?.manager ?? "auto" }, settings: {}, mode: deployer?.mode ?? "auto" };
}
