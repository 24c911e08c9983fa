import { readFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";
import type { ClusterInfo } from "./control-plane";
import { eventually } from "./process";

const TYPES = {
  apply: "application/apply-patch+yaml",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  json: "application/json-patch+json",
  object: "application/json",
};

export interface Answer {
  status: number;
  body: any;
}

/** Raw access as the administrator. It shares no code with the product, so that it can judge it. */
export class Api {
  private readonly agent: Agent;
  private readonly resources = new Map<string, any>();

  constructor(private readonly info: ClusterInfo) {
    this.agent = new Agent({ keepAlive: true, maxSockets: 16, ca: readFileSync(info.certificate) });
  }

  send(method: string, path: string, body?: unknown, type: keyof typeof TYPES = "object"): Promise<Answer> {
    const headers = { authorization: `Bearer ${this.info.tokens.admin}`, "content-type": TYPES[type] };
    // The server reads an apply as YAML, in which this character ends a line. kubectl escapes it too.
    const json = body === undefined ? undefined : JSON.stringify(body).replaceAll("\u2028", "\\u2028");
    return new Promise((resolve, reject) => {
      request(this.info.server + path, { method, headers, agent: this.agent }, (response) => {
        text(response).then(
          (reply) =>
            resolve({
              status: response.statusCode!,
              body: reply.startsWith("{") ? JSON.parse(reply) : { message: reply },
            }),
          reject,
        );
      })
        .on("error", reject)
        .end(json);
    });
  }

  async must(...args: Parameters<Api["send"]>): Promise<any> {
    const { status, body } = await this.send(...args);
    if (status >= 300) throw new Error(`${args[0]} ${args[1]}: ${status} ${body.message}`);
    return body;
  }

  async urlOf({ apiVersion, kind, metadata }: any, namespace = "default"): Promise<string> {
    const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const key = `${apiVersion} ${kind}`;
    if (!this.resources.get(key)) {
      const { resources } = await this.must("GET", root);
      this.resources.set(
        key,
        resources.find((resource: any) => resource.kind === kind && !resource.name.includes("/")),
      );
    }
    const { name, namespaced } = this.resources.get(key);
    return `${root}${namespaced ? `/namespaces/${metadata.namespace ?? namespace}` : ""}/${name}/${metadata.name}`;
  }

  async apply(object: any, manager: string, namespace?: string, query = ""): Promise<any> {
    return this.must(
      "PATCH",
      `${await this.urlOf(object, namespace)}?fieldManager=${encodeURIComponent(manager)}${query}`,
      object,
      "apply",
    );
  }

  createNamespace(name: string): Promise<any> {
    return this.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } }, "tests");
  }

  /** Applies a CRD and waits until each version is served with a schema that passes `isCurrent`. */
  async install(crd: any, isCurrent: (openApi: string) => boolean = () => true): Promise<void> {
    await this.apply(crd, "installer", undefined, "&force=true");
    for (const { name } of crd.spec.versions) {
      await eventually(async () => {
        await this.must("GET", `/apis/${crd.spec.group}/${name}/${crd.spec.names.plural}`);
        const document = JSON.stringify(await this.must("GET", `/openapi/v3/apis/${crd.spec.group}/${name}`));
        if (!document.includes(`${name}.${crd.spec.names.kind}"`) || !isCurrent(document))
          throw new Error("The schema is not published yet");
      });
    }
  }

  /** Gives rights in one namespace, or everywhere, and waits until they hold. */
  async grant(subject: { kind: "User" | "Group"; name: string }, rules: any[], namespace?: string): Promise<void> {
    const apiGroup = "rbac.authorization.k8s.io";
    const kind = namespace ? "Role" : "ClusterRole";
    const common = { apiVersion: `${apiGroup}/v1`, metadata: { name: subject.name, namespace } };
    await this.apply({ ...common, kind, rules }, "tests");
    await this.apply(
      {
        ...common,
        kind: `${kind}Binding`,
        roleRef: { apiGroup, kind, name: subject.name },
        subjects: [{ apiGroup, ...subject }],
      },
      "tests",
    );
    const [{ apiGroups, resources, verbs, resourceNames }] = rules;
    const resourceAttributes = {
      namespace,
      group: apiGroups[0],
      resource: resources[0],
      verb: verbs[0],
      name: resourceNames?.[0],
    };
    const spec = { user: subject.name, groups: [subject.name], resourceAttributes };
    await eventually(async () => {
      const { status } = await this.must("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec });
      if (!status.allowed) throw new Error("The grant does not hold yet");
    });
  }
}
