// The controllers of Flux are not to be had as programs, so their writes are replayed by the rules in their source code.
// Nothing here uses Fieldwise's own code: the real flux, kustomize, helm and kubectl build the objects.
import { cpSync } from "node:fs";
import { parseAllDocuments } from "yaml";
import { mustRun, temporaryFolder } from "../support/process";
import type { Sandbox } from "../support/sandbox";

export function documentsIn(text: string): any[] {
  // To Kubernetes, a date, a time of day and a lone dot are text.
  const isOfKubernetes = (tag: any) => tag.format !== "TIME" && !tag.tag.endsWith("timestamp") && !tag.test?.test(".");
  const decimal = { tag: "tag:yaml.org,2002:float", default: true, test: /^[-+]?(\d+\.\d*|\.\d+)$/, resolve: Number };
  const customTags = (tags: any[]) => [...tags.filter(isOfKubernetes), decimal];
  return parseAllDocuments(text, { version: "1.1", uniqueKeys: false, customTags })
    .map((document) => document.toJS({ maxAliasCount: -1 }))
    .filter(Boolean);
}

export function groupOf({ apiVersion }: any): string {
  return apiVersion.split("/").at(-2) ?? "";
}

export function runIn(box: Sandbox, program: string, args: string[], options = {}): Promise<string> {
  return mustRun(program, args, { cwd: box.cwd, env: box.env, ...options });
}

/** A controller works on its own checkout, and `flux build` writes into the folder that it builds. */
export function checkout(box: Sandbox): string {
  const copy = temporaryFolder(box.home);
  cpSync(box.cwd, copy, { recursive: true, verbatimSymlinks: true, filter: (path) => !path.endsWith("/.git") });
  return copy;
}

export function remoteOf(box: Sandbox): string {
  return `https://git.example.com/${box.namespace}/deploy.git`;
}

/** The repository that Argo CD reads. */
export function originOf(box: Sandbox): string {
  return `file://${box.home}/origin.git`;
}

export async function initRepository(box: Sandbox, remote = remoteOf(box)): Promise<void> {
  await runIn(box, "git", ["init", "--quiet", "--initial-branch=main"]);
  await runIn(box, "git", ["remote", "add", "origin", remote]);
  await runIn(box, "git", ["remote", "add", "argocd", originOf(box)]);
}

export async function commit(box: Sandbox): Promise<void> {
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  await runIn(box, "git", ["add", "--all"]);
  await runIn(box, "git", [...author, "commit", "--quiet", "--allow-empty", "--message=Change the manifests"]);
}

/** A CRD without a schema, in place of that of an operator. */
export function standInCrd(apiVersion: string, kind: string, scope = "Namespaced"): any {
  const [group, version] = apiVersion.split("/");
  const plural = `${kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se")}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved, a stand-in" } },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}

export async function isNamespaced(box: Sandbox, object: any): Promise<boolean> {
  return (await box.urlOf(object)).includes(`/namespaces/${object.metadata.namespace ?? box.namespace}/`);
}

export async function setEntries(box: Sandbox, live: any, entries: any[]): Promise<void> {
  const patch = [{ op: "replace", path: "/metadata/managedFields", value: entries }];
  await box.api.must("PATCH", await box.urlOf(live), patch, "json");
}

/** Merges the chosen entries of a live object into the heir's Apply entry. */
export async function absorb(box: Sandbox, live: any, heir: string, isChosen: (entry: any) => boolean): Promise<void> {
  const all: any[] = live.metadata.managedFields ?? [];
  const chosen = all.filter((entry) => !entry.subresource && isChosen(entry));
  if (chosen.length === 0) return;
  const merged = [...chosen, ...all.filter(({ manager, operation }) => manager === heir && operation === "Apply")];
  const union = (a: any = {}, b: any = {}): any =>
    Object.fromEntries([...Object.keys(a), ...Object.keys(b)].map((key) => [key, union(a[key], b[key])]));
  const fieldsV1 = merged.map((entry) => entry.fieldsV1).reduce((a, b) => union(a, b));
  await setEntries(box, live, [
    { ...merged[0], manager: heir, operation: "Apply", fieldsV1 },
    ...all.filter((entry) => !merged.includes(entry)),
  ]);
}

export function forceApply(box: Sandbox, object: any, manager: string): Promise<any> {
  return box.api.apply(object, manager, box.namespace, "&force=true");
}

/** What a replay of a whole repository hooks into. */
export interface Hooks {
  /** Called before an object is written, to make its kind and its namespace exist. */
  prepare?(object: any): Promise<void>;
}

export async function dataOf(box: Sandbox, { kind, name }: any, namespace: string): Promise<Record<string, string>> {
  const { data = {} } = (await box.live({ apiVersion: "v1", kind, metadata: { name, namespace } })) ?? {};
  const decode = (text: any) => (kind === "Secret" ? Buffer.from(text, "base64").toString() : text);
  return Object.fromEntries(Object.entries(data).map(([key, text]) => [key, decode(text)]));
}
