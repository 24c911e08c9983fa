import { expect } from "vitest";
import { test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { everyAnswer, everyOutput, leaksIn, PLANTED } from "../support/planted";
import { eventually } from "../support/process";

const head = (kind: string, name: string, apiVersion = "v1") =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}\n`;
const DATA = `data:\n  password: ${btoa(PLANTED)}\n`;
const STRING_DATA = `stringData:\n  password: ${PLANTED}\n`;
const indented = (text: string) => text.replace(/^(?=.)/gm, "    ");

/** The server accepts these, so they have a diff and a preview too. */
const ACCEPTED = {
  "kept.yaml": head("Secret", "a") + DATA + head("ConfigMap", "kept"),
  "shadowed.yaml": `${head("Secret", "a")}${DATA}${head("ConfigMap", "shadowed")}data:\n  level: file\n`,
  "before.yaml": `${head("ConfigMap", "a")}data:\n  level: file\n${head("Secret", "before")}${DATA}`,
  "comment.yaml": `${head("ConfigMap", "comment")}data:\n  # password: ${PLANTED}\n  level: file # was ${PLANTED}\n`,
  "as-text.yaml": `${head("ConfigMap", "as-text")}data:\n  level: |\n${indented(head("Secret", "a") + STRING_DATA)}`,
  "old-value.yaml": `${head("Secret", "old-value")}# password: ${PLANTED}\ndata:\n  password: ${btoa("new")}\n`,
};
const REFUSED = {
  "service.yaml": `${head("Secret", "a")}${STRING_DATA}${head("Service", "service")}spec:\n  ports: [{port: 80}]\n`,
  "plural.yaml": `apiVersion: v1\n${DATA}kind: Secrets\nmetadata:\n  name: plural\n`,
  "lower-case.yaml": `apiVersion: v1\n${DATA}kind: secret\nmetadata:\n  name: lower-case\n`,
  "version.yaml": `apiVersion: v2\n${DATA}kind: Secret\nmetadata:\n  name: version\n`,
  "unserved.yaml": `apiVersion: v1\npassword: ${PLANTED}\nkind: Credentials\nmetadata:\n  name: unserved\n`,
  "other-kind.yaml": `${head("ServiceAccount", "other-kind")}data: {password: ${PLANTED}}\n`,
  "nested.yaml": `${head("ConfigMap", "nested")}data:\n  level: {apiVersion: v1, kind: Secret, data: {password: ${PLANTED}}}\n`,
  "flow.yaml": `${head("Secret", "flow")}stringData: {user: shop, password:${PLANTED}}\n`,
  "flow-data.yaml": `${head("Secret", "flow-data")}data: {password:${btoa(PLANTED)}, pin=${PLANTED}}\n`,
  "flow-root.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: flow-root}, password:${PLANTED}}\n`,
  "block.yaml": `${head("Secret", "block")}stringData:\n  password:${PLANTED}\n`,
  "block-key.yaml": `${head("Secret", "block-key")}stringData:\n  password:${PLANTED}: x\n`,
  "broken.yaml": `${head("Credentials", "broken")}data:\n  user: shop\n  password:${PLANTED}\n`,
  "broken-pair.yaml": `${head("Deployment", "a", "apps/v1")}spec: {}\n${head("Secert", "a")}data:\n  password: "${PLANTED}\n`,
};

test("no command or editor answer shows the value of a mistyped, merged or nested Secret", async ({
  box,
  startLsp,
}) => {
  for (const name of ["shadowed", "comment", "as-text"]) await box.apply(configMap({ level: "live" }, name), "rival");
  await box.apply(configMap({ password: "live" }, "kept"), "rival");
  const files: Record<string, string> = {};
  for (const [name, text] of Object.entries(ACCEPTED)) files[box.write(`accepted/${name}`, text)] = text;
  for (const [name, text] of Object.entries(REFUSED)) files[box.write(`refused/${name}`, text)] = text;

  const outputs = await everyOutput(box, "-R .", ["apply --force-conflicts accepted"]);
  expect(leaksIn(Object.values(outputs).join("\n"))).toEqual([]);
  for (const name of Object.keys(REFUSED)) expect(outputs["check --server -R ."]).toContain(`refused/${name}:`);
  expect(outputs["check -R ."]).toContain('password conflicts: "kubectl" would set (hidden)');
  expect(outputs["check -R ."]).toMatch(/\| kind: Secrets\n +\| \^{13}\n/);
  expect(outputs["check --server -R ."]).toMatch(/flow\.yaml:.*\(hidden key\)/);
  expect(outputs["apply --force-conflicts accepted"]).toContain("+  password: (hidden, after)");
  // An ordinary object keeps its frame and its blame, without comments.
  expect(outputs["check -R ."]).toMatch(/ 7 \| {3}level: file\n +\| {3}\^{11}\n/);
  expect(outputs["blame -R ."]).toMatch(/^rival +7 \| {3}level: file$/m);

  const transcript = await everyAnswer(await startLsp({ fieldManager: "ci" }), files);
  expect(transcript).toContain(".stringData.(hidden key)");
  expect(leaksIn(transcript)).toEqual([]);
});

test("a Secret inside a custom resource is hidden, and the fields around it are not", async ({ box, startLsp }) => {
  const group = `${box.namespace}.example.com`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const spec = {
    group,
    scope: "Namespaced",
    names: { kind: "Bundle", plural: "bundles" },
    versions: [{ name: "v1", served: true, storage: true, schema }],
  };
  const metadata = { name: `bundles.${group}` };
  await box.apply({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata, spec }, "tests");
  const bundle = (size: number, password: string) =>
    `${head("Bundle", "shop", `${group}/v1`)}spec:\n  login: {apiVersion: v1, kind: Secret, name: size-${size}}\n` +
    `  items: [{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {password: ${password}}}]\n`;
  await eventually(() => box.kubectl("apply --server-side --field-manager rival -f -", bundle(1, `${PLANTED}-live`)));
  box.write("bundle.yaml", bundle(2, PLANTED));
  await eventually(async () => expect((await box.check("bundle.yaml")).brief).toContain("conflict .spec.items rival"));

  const outputs = await everyOutput(box, "bundle.yaml", [
    `blame bundles.${group}/shop`,
    `extract bundles.${group}/shop --field-manager rival`,
  ]);
  const transcript = await everyAnswer(await startLsp({ fieldManager: "ci" }), {
    "bundle.yaml": box.read("bundle.yaml"),
  });
  expect(leaksIn(Object.values(outputs).join("\n") + transcript)).toEqual([]);
  expect(outputs["check bundle.yaml"]).toContain('would set "size-2"');
  box.write("snapshot.json", outputs["snapshot bundle.yaml"]);
  expect((await box.check("bundle.yaml --snapshot snapshot.json")).brief).toEqual([
    "conflict .spec.login.name rival",
    "unknown .spec.items",
  ]);
});

test("an ordinary document keeps its frame when it cannot be read", async ({ box }) => {
  box.write("web.yaml", `${head("Deployment", "web", "apps/v1")}spec:\n  # was ${PLANTED}\n  replicas: "2\n`);
  const { stdout } = await box.fieldwise("check web.yaml");
  expect(stdout).toContain('7 |   replicas: "2');
  expect(leaksIn(stdout)).toEqual([]);
});

const secret = (name: string, annotations: object) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name, annotations },
});

test("a Secret's annotations are hidden, and unknown in a snapshot where another manager owns them", async ({
  box,
  startLsp,
}) => {
  const values = { differs: `${PLANTED}-file`, same: PLANTED, pasted: "(hidden)" };
  await box.apply(secret("login", { same: PLANTED, differs: `${PLANTED}-live`, pasted: PLANTED }), "rival");
  box.write("login.yaml", secret("login", values));
  const outputs = await everyOutput(box, "login.yaml", ["blame secret/login"]);
  const transcript = await everyAnswer(await startLsp({ fieldManager: "ci" }), {
    "login.yaml": box.read("login.yaml"),
  });
  expect(leaksIn(Object.values(outputs).join("\n") + transcript)).toEqual([]);
  expect(outputs["blame secret/login"]).toMatch(/^rival +\| +differs: \(hidden\)$/m);

  box.write("snapshot.json", outputs["snapshot login.yaml"]);
  const { brief } = await box.check("login.yaml --snapshot snapshot.json");
  expect(brief).toEqual(Object.keys(values).map((key) => `unknown .metadata.annotations.${key}`));
});

test("a snapshot gives the same deployer for a Secret as the cluster does", async ({ box }) => {
  const tracked = (name: string) => ({
    "argocd.argoproj.io/tracking-id": `${PLANTED}:/Secret:${box.namespace}/${name}`,
  });
  const live = [
    [secret("by-helm", { "meta.helm.sh/release-name": PLANTED }), "helm"],
    [secret("by-argo", tracked("by-argo")), "argocd-controller"],
    [secret("copied", tracked("by-argo")), "copier"],
  ] as const;
  for (const [object, manager] of live) await box.apply({ ...object, type: "Opaque" }, manager);
  box.write("all.yaml", ...live.map(([{ metadata }]) => ({ ...secret(metadata.name, {}), type: "Opaque" })));
  const { stdout } = await box.fieldwise("snapshot all.yaml");
  expect(leaksIn(stdout)).toEqual([]);
  box.write("snapshot.json", stdout);

  const judged = async (flags: string) => {
    const { report, brief } = await box.check(`all.yaml --field-manager auto${flags}`);
    return { brief, appliers: report.objects.map(({ manager, mode }: any) => `${manager} ${mode}`) };
  };
  const onCluster = await judged("");
  expect(onCluster.appliers).toEqual(["helm server-side", "argocd-controller forced", "copier server-side"]);
  expect(await judged(" --snapshot snapshot.json")).toEqual(onCluster);
});
