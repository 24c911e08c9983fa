// The generated test in generated/ covers the rules. These cover what surrounds them, each against the real refusal.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { bootstrap, installFlux } from "../controllers/flux";
import { commit, initRepository } from "../controllers/replay";
import { becomeReader, deployChart, template, writeChart } from "../support/charts";
import { fluxTest, renderTest, test } from "../support/fixtures";
import { deployment, widgets } from "../support/objects";
import { eventually } from "../support/process";
import { lineOf, type Sandbox } from "../support/sandbox";

const AS_VIEWER = "--field-manager ci --context viewer";

function claim(storage: string): any {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } };
  return { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec };
}

/** A webhook that gives each PodTemplate of the sandbox an image. No other test uses that kind. */
async function fillInImages(box: Sandbox): Promise<void> {
  const [cert, key] = [readFileSync(box.info.certificate), readFileSync(box.info.key)];
  const patch = [{ op: "add", path: "/template/spec/containers/0/image", value: "example.com/filled:1" }];
  const server = createServer({ cert, key }, async (request, response) => {
    const review: any = await json(request);
    const answer = {
      uid: review.request.uid,
      allowed: true,
      patchType: "JSONPatch",
      patch: btoa(JSON.stringify(patch)),
    };
    response.setHeader("content-type", "application/json").end(JSON.stringify({ ...review, response: answer }));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const webhook = {
    name: "images.example.com",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
      caBundle: cert.toString("base64"),
    },
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": box.namespace } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["podtemplates"], operations: ["*"] }],
  };
  const kind = "MutatingWebhookConfiguration";
  await box.apply(
    { apiVersion: "admissionregistration.k8s.io/v1", kind, metadata: { name: box.namespace }, webhooks: [webhook] },
    "tests",
  );
  onTestFinished(async () => {
    await box.kubectl(`delete ${kind} ${box.namespace}`);
    server.close().closeAllConnections();
  });
}

test("a webhook that may mend an object makes its refusal unknown, and a dry run overrules a local one", async ({
  box,
}) => {
  const pod = { spec: { containers: [{ name: "app" }] } };
  box.write("pod.yaml", { apiVersion: "v1", kind: "PodTemplate", metadata: { name: "app" }, template: pod });
  expect(await box.check(`pod.yaml ${AS_VIEWER}`)).toMatchObject({ code: 1, verdicts: ["invalid"] });
  await fillInImages(box);
  await eventually(() => box.kubectl("apply --dry-run=server -f pod.yaml"));

  const doubted = await box.check(`pod.yaml ${AS_VIEWER}`);
  expect([doubted.code, doubted.findings[0].message]).toEqual([
    2,
    expect.stringContaining('webhook "images.example.com"'),
  ]);
  expect((await box.check(`pod.yaml ${AS_VIEWER} -n default`)).verdicts).toEqual(["invalid"]);
  box.write("snapshot.json", (await box.fieldwise("snapshot pod.yaml")).stdout);
  expect(box.read("snapshot.json")).not.toContain("https://127.0.0.1");
  expect((await box.check("pod.yaml --snapshot snapshot.json")).verdicts).toEqual(["unknown"]);

  // This user cannot see the webhook.
  const name = `writer-${box.namespace}`;
  await box.api.grant(
    { kind: "User", name },
    [{ apiGroups: [""], resources: ["podtemplates"], verbs: ["*"] }],
    box.namespace,
  );
  box.configure({ users: [name] });
  expect((await box.check(`pod.yaml --context ${name}`)).verdicts).toEqual(["invalid"]);
  expect(await box.check(`pod.yaml --context ${name} --server`)).toMatchObject({ code: 0, verdicts: ["create"] });
  expect((await box.fieldwise(`apply pod.yaml --yes --context ${name}`)).code).toBe(0);
});

test("a file with no refusal needs no request for the webhooks or the release", async ({ box, proxy }) => {
  await box.apply(deployment(), "ci");
  const asked = async (replicas: number) => {
    await box.check(`${box.write("web.yaml", deployment({ replicas }))} ${AS_VIEWER}`);
    return proxy.seen.splice(0).filter(({ url }) => /mutatingwebhook|^\/version/.test(url)).length;
  };
  expect([await asked(3), await asked(-1)]).toEqual([0, 2]);
});

test("another manager's leftover is named, and the advice gets rid of it", async ({ box }) => {
  const withProbe = (probe: object) => deployment({ container: { livenessProbe: probe } });
  await box.apply(deployment(), "ci");
  await box.kubectl([
    "patch",
    "deployment/web",
    "--field-manager=kubectl-edit",
    "-p",
    JSON.stringify(withProbe({ tcpSocket: { port: 80 } })),
  ]);
  const wanted = withProbe({ httpGet: { port: 80 } });
  box.write("web.yaml", wanted);
  await expect(box.apply(wanted, "ci")).rejects.toThrow("more than 1 handler type");
  const { findings } = await box.check(`web.yaml --field-manager ci --context ${await becomeReader(box)}`);
  expect(findings.map(({ code, managers }) => [code, managers])).toEqual([["invalid", ["kubectl-edit"]]]);

  const [, advice] = /fieldwise (retire .*)/.exec((await box.fieldwise("check web.yaml --field-manager ci")).stdout)!;
  expect((await box.fieldwise(`${advice} --yes`)).code).toBe(0);
  expect((await box.check(`web.yaml ${AS_VIEWER}`)).code).toBe(0);
  await box.apply(wanted, "ci");
});

test("a container that another manager keeps without an image is that manager's leftover", async ({ box }) => {
  const both = deployment();
  both.spec.template.spec.containers.push({ name: "proxy", image: "example.com/proxy:1" });
  await box.apply(both, "ci");
  const spec = { template: { spec: { containers: [{ name: "proxy", args: ["--debug"] }] } } };
  await box.apply({ ...both, spec }, "debugger");
  await expect(box.apply(deployment(), "ci")).rejects.toThrow("image: Required value");
  const { brief } = await box.check(`${box.write("web.yaml", deployment())} ${AS_VIEWER}`);
  expect(brief).toEqual(['invalid .spec.template.spec.containers[name="proxy"].image debugger']);
});

test("a claim that is bound may grow, and may not shrink", async ({ box }) => {
  await box.apply(claim("2Gi"), "ci");
  await box.patch(claim("2Gi"), "binder", { status: { phase: "Bound", capacity: { storage: "2Gi" } } }, "status");
  const verdictOf = async (size: string) =>
    (await box.check(`${box.write("claim.yaml", claim(size))} ${AS_VIEWER}`)).verdicts[0];
  expect([await verdictOf("3Gi"), await verdictOf("2048Mi"), await verdictOf("1Gi")]).toEqual([
    "update",
    "unchanged",
    "invalid",
  ]);
  await expect(box.apply(claim("1Gi"), "ci")).rejects.toThrow("can not be less than");
});

test("a CRD keeps its scope and its stored version, and its new schema counts for the objects after it", async ({
  box,
}) => {
  const { crd, widget } = widgets(box.namespace, { size: { type: "string" }, colour: { type: "string" } });
  await box.api.install(crd);
  await box.apply(widget({ size: "huge", colour: "red" }), "installer");
  const check = async (...objects: object[]) =>
    (await box.check(`${box.write("all.yaml", ...objects)} --context viewer --field-manager installer`)).brief;
  const moved = {
    ...crd,
    spec: { ...crd.spec, scope: "Cluster", versions: [{ ...crd.spec.versions[0], name: "v2" }] },
  };
  expect((await check(moved)).sort()).toEqual(["invalid .spec.scope", "invalid .spec.versions"]);
  await expect(box.apply(moved, "installer")).rejects.toThrow(/spec\.scope.*immutable.*storedVersions/);

  const stricter = widgets(box.namespace, {
    size: { type: "string", enum: ["small"] },
    colour: { type: "string" },
  }).crd;
  const [kept, changed] = [widget({ size: "huge", colour: "blue" }), widget({ size: "large", colour: "red" })];
  expect([await check(stricter, kept), await check(stricter, changed)]).toEqual([[], ["invalid .spec.size"]]);
  await box.api.install(stricter, (published) => published.includes('"small"'));
  await eventually(() =>
    expect(box.api.apply(changed, "installer", box.namespace, "&dryRun=All")).rejects.toThrow("Unsupported value"),
  );
  await box.apply(kept, "installer");
});

test("an immutable Secret is refused without its values, and is unknown against a snapshot", async ({
  box,
  startLsp,
}) => {
  const secret = (password: string) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "login" },
    immutable: true,
    stringData: { password },
  });
  await box.apply(secret("alder-heron-31"), "ci");
  box.write("login.yaml", secret("alder-heron-31"));
  expect((await box.check(`login.yaml ${AS_VIEWER}`)).verdicts).toEqual(["unchanged"]);
  box.write("snapshot.json", (await box.fieldwise("snapshot login.yaml")).stdout);
  expect((await box.check("login.yaml --field-manager ci --snapshot snapshot.json")).verdicts).toEqual(["unknown"]);

  box.write("login.yaml", secret("birch-otter-77"));
  const { findings } = await box.check(`login.yaml ${AS_VIEWER}`);
  expect(findings.map((found) => lineOf(box, found))).toEqual(["login.yaml:7 password: birch-otter-77"]);
  const lsp = await startLsp({ fieldManager: "ci" });
  const shown = [
    findings,
    await lsp.open("login.yaml", box.read("login.yaml")),
    await lsp.actions("login.yaml", "password"),
  ];
  const printed = await box.fieldwise("check login.yaml --field-manager ci --server");
  const values = ["alder-heron-31", "birch-otter-77"].flatMap((text) => [text, btoa(text)]);
  expect(values.filter((value) => JSON.stringify([shown, printed]).includes(value))).toEqual([]);
});

renderTest(
  "an overlay's new label stands on its line, and so does a chart's value, with a fix",
  async ({ box, startLsp }) => {
    box.write("base/web.yaml", deployment());
    box.write("base/kustomization.yaml", "resources: [web.yaml]\n");
    box.write("prod/kustomization.yaml", "resources: [../base]\ncommonLabels:\n  stage: prod\n");
    await box.kubectl("apply --server-side --field-manager=ci -k prod");
    box.write("prod/kustomization.yaml", `${box.read("prod/kustomization.yaml")}  team: shop\n`);
    const overlay = await box.check(`-k prod ${AS_VIEWER}`);
    expect(overlay.findings.map((found) => lineOf(box, found))).toEqual(["prod/kustomization.yaml:4 team: shop"]);
    const editor = await startLsp({ sources: [{ kustomize: "prod", manager: "ci" }] });
    await editor.open("prod/kustomization.yaml", box.read("prod/kustomization.yaml"));
    await eventually(() => expect(editor.brief("prod/kustomization.yaml")).toEqual(["4 invalid"]));
    const [removal] = await editor.actions("prod/kustomization.yaml", "team");
    void editor.applyEdit("prod/kustomization.yaml", removal.edit);
    expect(editor.text("prod/kustomization.yaml")).toBe("resources: [../base]\ncommonLabels:\n  stage: prod\n");

    const spec =
      "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: {{ .Values.class }} }";
    writeChart(box, { class: "slow" }, { "claim.yaml": template("PersistentVolumeClaim", "data", spec) });
    await deployChart(box);
    box.write("chart/values.yaml", "class: fast\n");

    const lsp = await startLsp({ sources: [{ helm: "chart", release: "app" }] });
    await lsp.open("chart/values.yaml", box.read("chart/values.yaml"));
    await eventually(() => expect(lsp.brief("chart/values.yaml")).toEqual(["1 invalid"]));
    expect((await lsp.actions("chart/values.yaml", "class")).map(({ title }) => title)).toEqual([
      expect.stringContaining('Use the live value of storageClassName: "slow"'),
    ]);
    await expect(deployChart(box)).rejects.toThrow("immutable");
  },
);

renderTest("a random value is refused in an immutable field", async ({ box }) => {
  const body = "immutable: true\ndata:\n  seed: {{ randAlphaNum 12 | quote }}";
  writeChart(box, {}, { "map.yaml": template("ConfigMap", "seed", body) });
  await deployChart(box);
  expect((await box.check("--helm chart --release app --context viewer")).brief).toEqual(["invalid .data.seed"]);
  await expect(deployChart(box)).rejects.toThrow("immutable");
});

fluxTest("Flux's force recreates an object whose change is refused, so that is no refusal", async ({ box }) => {
  box.write("gitops/app/web.yaml", deployment());
  await Promise.all([installFlux(box), initRepository(box)]);
  await commit(box);
  await bootstrap(box, { path: "./gitops/app", targetNamespace: box.namespace });
  const renamed = deployment();
  renamed.spec.selector.matchLabels.app = renamed.spec.template.metadata.labels.app = "other";
  box.write("gitops/app/web.yaml", renamed);
  expect((await box.check([])).brief).toEqual(["invalid .spec.selector.matchLabels.app"]);
  renamed.metadata.annotations = { "kustomize.toolkit.fluxcd.io/force": "enabled" };
  box.write("gitops/app/web.yaml", renamed);
  expect(await box.check([])).toMatchObject({ code: 0, brief: ["replace .spec.selector.matchLabels.app"] });
});
