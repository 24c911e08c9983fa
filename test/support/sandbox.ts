import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { stringify } from "yaml";
import { Api } from "./api";
import { kubeconfigFor, type ClusterInfo } from "./control-plane";
import { mustRun, run, temporaryFolder, writeFiles, type Ran, type RunOptions } from "./process";
import type { RenderPrograms } from "./programs";

export const CLI = resolve("dist/cli.js");

/** A namespace, a working folder and a kubeconfig of one's own, on a shared control plane. */
export class Sandbox {
  readonly api: Api;
  readonly cwd: string;
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  readonly kubeconfig: string;
  private readonly cleanUps: (() => Promise<void>)[] = [];

  private constructor(
    readonly info: ClusterInfo,
    readonly namespace: string,
    private readonly render?: RenderPrograms,
  ) {
    this.api = new Api(info);
    this.home = temporaryFolder(info.folder);
    this.cwd = join(this.home, "manifests");
    mkdirSync(this.cwd);
    this.kubeconfig = join(this.home, "kubeconfig");
    const folders = [info.kubectl, ...Object.values(render ?? {}), process.execPath].map(dirname);
    this.env = { PATH: [...folders, process.env.PATH].join(delimiter), HOME: this.home, KUBECONFIG: this.kubeconfig };
    this.configure();
  }

  static async create(
    info: ClusterInfo,
    render?: RenderPrograms,
    namespace = `t-${randomBytes(5).toString("hex")}`,
  ): Promise<Sandbox> {
    const sandbox = new Sandbox(info, namespace, render);
    await sandbox.api.createNamespace(namespace);
    return sandbox;
  }

  configure(options?: Parameters<typeof kubeconfigFor>[2]): void {
    writeFiles(this.home, { kubeconfig: kubeconfigFor(this.info, this.namespace, options) });
  }

  /** A kubeconfig for a controller, which no proxy and no change of user affects. */
  directKubeconfig(): string {
    writeFiles(this.home, { "direct.kubeconfig": kubeconfigFor(this.info, this.namespace) });
    return join(this.home, "direct.kubeconfig");
  }

  onClose(cleanUp: () => Promise<void>): void {
    this.cleanUps.push(cleanUp);
  }

  async close(): Promise<void> {
    await Promise.all(this.cleanUps.splice(0).map((cleanUp) => cleanUp()));
  }

  /** Writes text as it is, and objects as YAML documents. */
  write(name: string, ...content: (string | Buffer | object)[]): string {
    const [first] = content;
    const text =
      typeof first === "string" || Buffer.isBuffer(first)
        ? first
        : content.map((object) => stringify(object, { aliasDuplicateObjects: false, version: "1.1" })).join("---\n");
    writeFiles(this.cwd, { [name]: text });
    return name;
  }

  read(name: string): string {
    return readFileSync(join(this.cwd, name), "utf8");
  }

  /** Arguments are split at spaces, unless they come in an array. */
  fieldwise(args: string | string[], options: RunOptions = {}): Promise<Ran> {
    return run(process.execPath, [CLI, ...words(args)], {
      cwd: this.cwd,
      ...options,
      env: { ...this.env, ...options.env },
    });
  }

  /** The report of `plan`, with its objects by `Kind/name`. */
  async plan(args: string | string[] = []) {
    const planned = await this.check(args, "plan");
    const entries = planned.report.objects.map((object: any) => [`${object.kind}/${object.name}`, object]);
    return { ...planned, the: Object.fromEntries(entries) as Record<string, any> };
  }

  async check(args: string | string[], command = "check") {
    const { code, stdout, stderr } = await this.fieldwise([command, "-o", "json", ...words(args)]);
    if (!stdout.startsWith("{")) throw new Error(`No report (exit ${code}): ${stderr}`);
    const report = JSON.parse(stdout);
    const findings: any[] = report.objects.flatMap((object: any) => object.findings);
    return {
      code,
      report,
      findings,
      verdicts: report.objects.map((object: any) => object.verdict),
      brief: findings.map(briefly),
    };
  }

  kubectl(args: string | string[], input?: object | string): Promise<string> {
    return mustRun(this.info.kubectl, words(args), {
      cwd: this.cwd,
      env: this.env,
      input: typeof input === "object" ? JSON.stringify(input) : input,
    });
  }

  helm(args: string): Promise<Ran> {
    return run(this.render!.helm, words(args), { cwd: this.cwd, env: this.env });
  }

  apply(object: object, manager: string): Promise<any> {
    return this.api.apply(object, manager, this.namespace);
  }

  urlOf(object: object): Promise<string> {
    return this.api.urlOf(object, this.namespace);
  }

  /** Undefined if the object does not exist. */
  async live(object: object): Promise<any> {
    const { status, body } = await this.api.send("GET", await this.urlOf(object));
    return status === 404 ? undefined : body;
  }

  /** Whether the object is deleted, or only waits for a finalizer. */
  async isGone(object: object): Promise<boolean> {
    const live = await this.live(object);
    return !live || live.metadata.deletionTimestamp !== undefined;
  }

  async patch(object: object, manager: string, patch: object, subresource = ""): Promise<any> {
    const url = `${await this.urlOf(object)}${subresource && `/${subresource}`}?fieldManager=${encodeURIComponent(manager)}`;
    return this.api.must("PATCH", url, patch, "merge");
  }

  /** What a HorizontalPodAutoscaler does. */
  autoscale(object: object, replicas: number): Promise<any> {
    return this.patch(object, "kube-controller-manager", { spec: { replicas } }, "scale");
  }

  /** The managers whose entries hold the field at these keys, or all of them. */
  async owners(object: object, ...keys: string[]): Promise<string[]> {
    const entries: any[] = (await this.live(object)).metadata.managedFields;
    const holds = (entry: any) =>
      keys.reduce((node, key) => node?.[key.includes(":{") ? key : `f:${key}`], entry.fieldsV1);
    return entries
      .filter(holds)
      .map((entry) => entry.manager)
      .sort();
  }
}

function words(args: string | string[]): string[] {
  return typeof args === "string" ? args.split(" ") : args;
}

export function briefly({ code, path, managers }: any): string {
  return [code, path, ...managers].filter(Boolean).join(" ");
}

/** A place in a report, with the text that stands there. */
export function lineOf(box: Sandbox, { file, line }: any): string {
  return `${file}:${line} ${box.read(file).split("\n")[line - 1].trim()}`;
}
