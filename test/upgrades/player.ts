import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { stringify } from "yaml";
import { kubeconfigFor } from "../support/control-plane";
import { mustRun, run, writeFiles, type Ran } from "../support/process";
import type { Sandbox } from "../support/sandbox";
import { CHART_VERSIONS, chartFiles, CRD, OBJECTS, RELEASE, type Part } from "./chart";
import type { Foreign, History, Step, Upgrade } from "./history";
import { isRecord, newestRecord, revisionIn, withStatus, type Revision } from "./records";

/** What all histories share. The sandbox gives them the charts, and one home folder so that caches stay warm. */
export interface Stage {
  box: Sandbox;
  helm: string;
  cli: string;
}

export interface State {
  objects: any[];
  newest: Revision | undefined;
  /** Those of all revisions. */
  manifests: string[];
}

/** What happened around the last upgrade of a history. */
export interface Played {
  before: State;
  check: Ran;
  upgrade: Ran;
  after: State;
  /** One line for each step, with its result. */
  log: string[];
}

const KINDS = [...new Map(Object.values(OBJECTS).map((object) => [object.kind, object])).values()];

export async function prepare({ box, helm }: Stage): Promise<void> {
  await box.api.install(CRD);
  for (const version of CHART_VERSIONS) {
    writeFiles(join(box.cwd, `shop-${version}`), chartFiles(version));
    await mustRun(helm, ["package", `shop-${version}`], { cwd: box.cwd, env: box.env });
  }
}

/** Plays one history in a namespace and a folder of its own. */
export class Player {
  private readonly namespace = `u-${randomBytes(5).toString("hex")}`;
  private readonly folder: string;
  private readonly log: string[] = [];

  constructor(private readonly stage: Stage) {
    this.folder = join(stage.box.cwd, this.namespace);
  }

  async play({ steps, last, askServer }: History): Promise<Played> {
    const { box, cli } = this.stage;
    await box.api.createNamespace(this.namespace);
    writeFiles(this.folder, { kubeconfig: kubeconfigFor(box.info, this.namespace) });
    try {
      for (const step of steps) await this.take(step);
      const before = await this.state();
      const chart = this.writeValuesAndFindChart(last);
      const args = [
        "plan",
        "--helm",
        chart,
        "--release",
        RELEASE,
        ...last.flags,
        askServer ? "--server" : "--context=viewer",
      ];
      const check = await this.run("fieldwise", [process.execPath, cli], [...args, "-o", "json"]);
      const upgrade = await this.helm(["upgrade", "--install", RELEASE, chart, ...last.flags]);
      return { before, check, upgrade, after: await this.state(), log: this.log };
    } finally {
      rmSync(this.folder, { recursive: true });
      // No controller empties a deleted namespace here, and the server keeps every object in memory.
      for (const kind of KINDS) await box.api.send("DELETE", await this.collectionOf(kind));
    }
  }

  private async take(step: Step): Promise<void> {
    if (step.step === "upgrade") {
      // Helm leaves validation to the server anyway, but spends most of its time on finding that out.
      const flags = [...step.flags, "--disable-openapi-validation"];
      await this.helm(["upgrade", "--install", RELEASE, this.writeValuesAndFindChart(step), ...flags]);
    } else if (step.step === "uninstall") {
      await this.helm(["uninstall", RELEASE, "--keep-history"]);
    } else {
      const status = await this.write(step);
      // Steps are generated without a look at the cluster, so an object may be missing, exist already or reject an edit.
      if (status >= 300 && ![404, 409, 422].includes(status)) throw new Error(`${JSON.stringify(step)} gave ${status}`);
      this.log.push(`${JSON.stringify(step)} -> ${status}`);
    }
  }

  /** Gives the HTTP status. */
  private async write(step: Exclude<Step, { step: "upgrade" | "uninstall" }>): Promise<number> {
    const { api } = this.stage.box;
    const send = async (...args: Parameters<typeof api.send>) => (await api.send(...args)).status;
    switch (step.step) {
      case "edit": {
        const type = step.part === "widget" ? "merge" : "strategic";
        return send("PATCH", `${await this.urlOf(step.part)}?fieldManager=${step.manager}`, step.patch, type);
      }
      case "apply": {
        const url = await this.urlOf(step.part);
        if ((await send("GET", url)) === 404) return 404;
        const object = named(step.part, step.patch);
        return send("PATCH", `${url}?fieldManager=${step.manager}&force=true`, object, "apply");
      }
      case "scale": {
        const url = `${await this.urlOf("web")}/scale?fieldManager=${step.manager}`;
        return send("PATCH", url, { spec: { replicas: step.replicas } }, "merge");
      }
      case "delete":
        return send("DELETE", await this.urlOf(step.part));
      case "foreign": {
        const url = await this.urlOf(step.part);
        if ((await send("GET", url)) === 200) return 409;
        const object = named(step.part, { ...step.body, metadata: this.marksOf(step) });
        return step.operation === "Apply"
          ? send("PATCH", `${url}?fieldManager=${step.manager}`, object, "apply")
          : send("POST", `${await this.collectionOf(object)}?fieldManager=${step.manager}`, object);
      }
      case "interrupt": {
        const secrets = await this.collectionOf(OBJECTS.secret);
        const record = newestRecord((await api.must("GET", secrets)).items);
        return record ? send("PUT", `${secrets}/${record.metadata.name}`, withStatus(record, step.status)) : 404;
      }
    }
  }

  private marksOf({ marks }: Foreign): object {
    if (marks === "none") return {};
    return {
      labels: { "app.kubernetes.io/managed-by": "Helm" },
      annotations: {
        "meta.helm.sh/release-name": marks === "this release" ? RELEASE : "blog",
        "meta.helm.sh/release-namespace": this.namespace,
      },
    };
  }

  private writeValuesAndFindChart({ files, version, packaged }: Upgrade): string {
    for (const [name, values] of Object.entries(files)) {
      writeFiles(this.folder, { [name]: stringify(values, { version: "1.1" }) });
      this.log.push(`${name}: ${JSON.stringify(values)}`);
    }
    return `../shop-${version}${packaged ? ".tgz" : ""}`;
  }

  private helm(args: string[]): Promise<Ran> {
    return this.run("helm", [this.stage.helm], args);
  }

  private async run(name: string, [program, ...first]: string[], args: string[]): Promise<Ran> {
    const { box, helm } = this.stage;
    const PATH = [dirname(helm), box.env.PATH].join(delimiter);
    const env = { ...box.env, PATH, KUBECONFIG: join(this.folder, "kubeconfig") };
    const ran = await run(program, [...first, ...args], { cwd: this.folder, env });
    this.log.push(`${name} ${args.map((arg) => (/["[]/.test(arg) ? `'${arg}'` : arg)).join(" ")} -> exit ${ran.code}`);
    return ran;
  }

  private async state(): Promise<State> {
    const lists = await Promise.all(
      KINDS.map(async (type) => {
        const { items } = await this.stage.box.api.must("GET", await this.collectionOf(type));
        return items.map((item: object) => ({ ...item, apiVersion: type.apiVersion, kind: type.kind }));
      }),
    );
    const record = newestRecord(lists.flat());
    return {
      objects: lists.flat().filter((object) => !isRecord(object)),
      newest: record && revisionIn(record),
      manifests: lists
        .flat()
        .filter(isRecord)
        .map((secret) => revisionIn(secret).manifest),
    };
  }

  private urlOf(part: Part): Promise<string> {
    return this.stage.box.api.urlOf(OBJECTS[part], this.namespace);
  }

  private async collectionOf(object: object): Promise<string> {
    return (await this.stage.box.api.urlOf(object, this.namespace)).replace(/\/[^/]+$/, "");
  }
}

function named(part: Part, fields: any): object {
  return { ...OBJECTS[part], ...fields, metadata: { ...OBJECTS[part].metadata, ...fields.metadata } };
}
