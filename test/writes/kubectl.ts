import { run, type Ran } from "../support/process";
import type { Sandbox } from "../support/sandbox";

/** How an object is usually deployed. */
export interface Deployer {
  manager: string;
  mode: "client-side" | "server-side";
}

/** Each run is short, so it costs less without parallel garbage collection. */
export function runKubectl(box: Sandbox, args: string[], { env = {}, input = "" } = {}): Promise<Ran> {
  return run(box.info.kubectl, args, { env: { ...box.env, GOGC: "800", GOMAXPROCS: "1", ...env }, input });
}

interface Waiting {
  manifests: any[];
  resolve: (accepted: boolean[]) => void;
}

/** Runs the real `kubectl apply`. Starting it costs more than an object does, so calls with equal flags share a run. */
export class KubectlApply {
  private readonly waiting = new Map<string, Waiting[]>();
  private isRunning = false;

  constructor(private readonly box: Sandbox) {}

  /** Resolves to whether each manifest was accepted. */
  apply({ manager, mode }: Deployer, force: boolean, manifests: any[]): Promise<boolean[]> {
    const serverSide = force ? " --server-side --force-conflicts" : " --server-side";
    const flags = `--field-manager=${manager}${mode === "server-side" ? serverSide : ""}`;
    return new Promise((resolve) => {
      this.waiting.set(flags, [...(this.waiting.get(flags) ?? []), { manifests, resolve }]);
      if (!this.isRunning) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.isRunning = true;
    for (const [flags, calls] of this.waiting) {
      this.waiting.delete(flags);
      const input = calls.flatMap(({ manifests }) => manifests.map((item) => JSON.stringify(item))).join("\n");
      const args = ["apply", "--filename=-", "--output=name", ...flags.split(" ")];
      const { stdout } = await runKubectl(this.box, args, { input });
      for (const { manifests, resolve } of calls)
        resolve(manifests.map(({ metadata }) => stdout.includes(`/${metadata.name}\n`)));
    }
    this.isRunning = false;
  }
}
