import { once } from "node:events";
import { readFile } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, join } from "node:path";
import { stringify } from "yaml";
import { writeFiles } from "./process";
import type { Sandbox } from "./sandbox";

/** Renders all its values as one ConfigMap. */
export const VALUES_AS_CONFIG_MAP = template("ConfigMap", "settings", "data:\n  {{- toYaml .Values | nindent 2 }}");

export function template(kind: string, name: string, body = "", apiVersion = "v1"): string {
  return `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}\n${body}\n`;
}

/** Writes a chart that is named after the sandbox, since the editor finds releases in every namespace. */
export function writeChart(box: Sandbox, defaults: object, templates: Record<string, string>, folder = "chart"): void {
  writeFiles(`${box.cwd}/${folder}`, {
    "Chart.yaml": stringify({ apiVersion: "v2", name: `app-${box.namespace}`, version: "1.0.0" }),
    "values.yaml": stringify(defaults),
    ...Object.fromEntries(Object.entries(templates).map(([name, text]) => [`templates/${name}`, text])),
  });
}

export async function mustHelm(box: Sandbox, args: string): Promise<string> {
  const { code, stdout, stderr } = await box.helm(args);
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

/** Most of the time of a Helm command goes into a validation that it then leaves to the server. */
export function deployChart(box: Sandbox, flags = "", chart = "chart", release = "app"): Promise<string> {
  return mustHelm(box, `upgrade --install ${release} ${chart} --disable-openapi-validation ${flags}`.trim());
}

/** Switches the sandbox to a user who may read everything in its namespace but Secrets. */
export async function becomeReader(box: Sandbox): Promise<string> {
  const name = `reader-${box.namespace}`;
  const resources = ["configmaps", "services", "serviceaccounts", "deployments"];
  const rule = { apiGroups: ["", "apps"], resources, verbs: ["get", "list", "watch"] };
  await box.api.grant({ kind: "User", name }, [rule], box.namespace);
  box.configure({ users: [name] });
  return name;
}

/** Serves the charts in the sandbox's `site` folder as a repository, until the test ends. Gives its URL. */
export async function serveCharts(box: Sandbox): Promise<string> {
  const server = createServer((request, response) =>
    readFile(join(box.home, "site", basename(request.url!)), (error, body) =>
      response.writeHead(error ? 404 : 200).end(body),
    ),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  box.onClose(async () => void server.close());
  await mustHelm(box, `repo index ${box.home}/site`);
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
