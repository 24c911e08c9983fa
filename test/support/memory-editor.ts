import { rmSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { TIMING } from "../../server/src/cluster/watch/timing";
import { diagnosticsOf } from "../../server/src/features/diagnostics";
import { closeFile } from "../../server/src/features/problems";
import { statusOf } from "../../server/src/features/status";
import { confirmWithServer } from "../../server/src/features/writes/dry-runs";
import { select } from "../../server/src/features/writes/selection";
import type { WriteOperation } from "../../server/src/features/writes/write-preview";
import { Writes } from "../../server/src/features/writes/writes";
import { uriOf } from "../../server/src/workspace/places";
import { readSettings } from "../../server/src/workspace/settings";
import { Workspace } from "../../server/src/workspace/workspace";
import { FakeClock, settle } from "./fake-clock";
import { MemoryCluster } from "./memory-cluster";
import { temporaryFolder, writeFiles } from "./process";

/** Longer than the workspace waits after a watch event, and shorter than any pause in typing that it waits for. */
export const MOMENT_MS = 100;

/** A workspace on a fake clock, whose contexts `staging` (the current one) and `prod` are in-memory clusters. */
export class MemoryEditor {
  readonly clock = new FakeClock();
  readonly staging = new MemoryCluster({ context: "staging", clock: this.clock });
  readonly prod = new MemoryCluster({ context: "prod", clock: this.clock });
  readonly root = temporaryFolder();
  readonly workspace: Workspace;
  /** The findings of each file whenever the workspace announced a change of it, as `brief` gives them. */
  readonly announced: { name: string; findings: string[] }[] = [];
  private readonly writes: Writes;
  private readonly documents = new Map<string, { version: number; text: string }>();

  /** Call it inside a test, at whose end it is closed. */
  constructor(private settings: object = {}) {
    const clusters = { staging: this.staging, prod: this.prod };
    this.useContext("staging");
    const environment = {
      env: { KUBECONFIG: join(this.root, "kubeconfig") },
      clock: this.clock,
      timing: TIMING,
      openCluster: ({ name }: { name: string }) => clusters[name as keyof typeof clusters],
    };
    this.workspace = new Workspace(environment, [this.root], this.currentSettings(), {
      onChange: (uris) => {
        for (const name of this.documents.keys()) {
          if (uris.includes(this.uri(name))) this.announced.push({ name, findings: this.brief(name) });
        }
      },
      onPluginOutput: () => {},
    });
    this.writes = new Writes(this.workspace);
    onTestFinished(() => {
      this.workspace.close();
      rmSync(this.root, { recursive: true });
    });
  }

  uri(name: string): string {
    return uriOf(join(this.root, name));
  }

  /** Opens a text, or objects as YAML documents, and lets the lookups run. No time passes. */
  async open(name: string, ...content: (string | object)[]): Promise<void> {
    this.setText(name, content.map((part) => (typeof part === "string" ? part : stringify(part))).join("---\n"));
    await settle();
  }

  /** One keystroke. Nothing runs after it but what the workspace does at once. */
  replace(name: string, old: string, replacement: string): void {
    const { text } = this.documents.get(name)!;
    if (!text.includes(old)) throw new Error(`${name} does not hold "${old}"`);
    this.setText(name, text.replace(old, replacement));
  }

  close(name: string): void {
    this.documents.delete(name);
    closeFile(this.workspace, this.uri(name));
  }

  configure(changes: object): void {
    this.settings = { ...this.settings, ...changes };
    this.workspace.configure(this.currentSettings());
  }

  /** What `kubectl config use-context` does. The workspace is not told. */
  useContext(context: string): void {
    writeFiles(this.root, { kubeconfig: kubeconfigOf([this.staging, this.prod], context) });
  }

  /** The diagnostics as "line code", with lines from 1. */
  brief(name: string, state = this.workspace.state): string[] {
    const diagnostics = diagnosticsOf(state.files.get(this.uri(name))!, state.commandScope);
    return diagnostics.map(({ range, code }) => `${range.start.line} ${code}`);
  }

  status(name: string) {
    return statusOf(this.workspace.state, { uri: this.uri(name) }, this.clock.now())!;
  }

  async confirm(name: string) {
    return confirmWithServer(this.workspace, await select(this.workspace, [{ uri: this.uri(name) }]));
  }

  async preview(name: string, operation: WriteOperation = { verb: "apply" }): Promise<any> {
    return this.writes.preview(await select(this.workspace, [{ uri: this.uri(name) }]), operation);
  }

  commit({ id }: any, typed?: string) {
    return this.writes.commit(id, typed);
  }

  private setText(name: string, text: string): void {
    const document = { version: (this.documents.get(name)?.version ?? 0) + 1, text };
    this.documents.set(name, document);
    this.workspace.changed({ uri: this.uri(name), ...document });
  }

  private currentSettings() {
    return readSettings({ fieldManager: "ci", ...this.settings });
  }
}

function kubeconfigOf(clusters: MemoryCluster[], current: string): string {
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": current,
    clusters: clusters.map(({ origin, server }) => ({ name: origin.context, cluster: { server: server.origin } })),
    users: [{ name: "tester", user: { token: "none" } }],
    contexts: clusters.map(({ origin: { context, namespace } }) => ({
      name: context,
      context: { cluster: context, user: "tester", namespace },
    })),
  });
}
