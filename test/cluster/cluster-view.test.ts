// The requests behind the editor's Cluster view.
import { expect } from "vitest";
import { renderTest, test } from "../support/fixtures";
import type { LspClient } from "../support/lsp-client";
import { configMap, deployment, IMAGE } from "../support/objects";
import type { Sandbox } from "../support/sandbox";
import { playOverlayStory } from "../support/story";

const remedy = (lsp: LspClient, scan: any, object?: string) =>
  lsp.request("fieldwise/preview", { targets: [], operation: { verb: "remedy", scan: scan.id, group: 0, object } });

async function editTwoMaps(box: Sandbox) {
  for (const name of ["a", "b"]) {
    await box.apply(configMap({ level: "info" }, name), "ci");
    await box.patch(configMap({}, name), "kubectl-edit", { data: { level: "debug" } });
    await box.apply(configMap({ other: "1" }, name), "ci");
  }
}

test("nothing is read before a scan is asked for, and a scan opens no watch", async ({ box, proxy, startLsp }) => {
  await editTwoMaps(box);
  const lsp = await startLsp();
  await lsp.request("fieldwise/isScanCurrent", { id: 0 });
  expect(proxy.seen).toEqual([]);
  expect(await lsp.request("fieldwise/scan", {})).toMatchObject({
    context: "admin",
    namespace: box.namespace,
    summary: "2 objects: 2 hand edits",
    groups: [{ code: "hand-edit", manager: "kubectl-edit", objects: [{ name: "a" }, { name: "b" }] }],
    managers: [{ name: "ci" }, { name: "kubectl-edit" }],
  });
  expect(proxy.seen.filter(({ isWatch }) => isWatch)).toEqual([]);
});

test("a remedy is asked about, and writes only the objects that the scan showed", async ({ box, startLsp }) => {
  await editTwoMaps(box);
  const lsp = await startLsp({ protectedContexts: ["admin"] });
  const scan = await lsp.request("fieldwise/scan", {});
  await box.kubectl("create configmap later --field-manager kubectl-edit --from-literal level=debug");
  const owners = () => Promise.all(["a", "b", "later"].map((name) => box.owners(configMap({}, name), "data", "level")));

  const one = await remedy(lsp, scan, scan.groups[0].objects[1].object);
  expect(one).toMatchObject({ mustAsk: true, mustType: "admin" });
  expect(await lsp.commit(one, "admin")).toMatchObject({ outcome: "done" });
  expect(await owners()).toEqual([["kubectl-edit"], ["ci"], ["kubectl-edit"]]);
  expect(await lsp.commit(await remedy(lsp, scan), "admin")).toMatchObject({ outcome: "done" });
  expect(await owners()).toEqual([["ci"], ["ci"], ["kubectl-edit"]]);
  expect(await remedy(lsp, scan)).toMatchObject({ kind: "refused", message: expect.stringContaining("Scan again") });
});

test("another context outdates a scan and its preview", async ({ box, startLsp }) => {
  await editTwoMaps(box);
  const lsp = await startLsp();
  const scan = await lsp.request("fieldwise/scan", {});
  const preview = await remedy(lsp, scan);
  expect(await lsp.request("fieldwise/isScanCurrent", { id: scan.id })).toBe(true);
  await lsp.configure({ context: "viewer" });
  expect(await lsp.request("fieldwise/isScanCurrent", { id: scan.id })).toBe(false);
  expect((await lsp.commit(preview)).outcome).not.toBe("done");
  expect(await remedy(lsp, scan)).toMatchObject({ kind: "refused" });
  expect(await remedy(lsp, await lsp.request("fieldwise/scan", {}))).toMatchObject({
    kind: "refused",
    message: expect.stringContaining("You are not allowed to patch"),
  });
  expect(await box.owners(configMap({}, "a"), "data", "level")).toEqual(["kubectl-edit"]);
});

test("a user with no rights gets a reason, and no empty view", async ({ box, startLsp }) => {
  box.configure({ users: ["nobody"] });
  const lsp = await startLsp({ context: "nobody" });
  expect(await lsp.request("fieldwise/scan", {})).toMatchObject({
    kind: "refused",
    message: expect.stringContaining("Ask for the list permission"),
  });
  expect(await lsp.request("fieldwise/namespaces", {})).toEqual([]);
});

renderTest("a finding leads to the line that deploys it, and to no namesake", async ({ box, startLsp }) => {
  await playOverlayStory(box);
  for (const name of ["web", "no-file"]) {
    await box.apply(deployment({ name }), "ci");
    await box.kubectl(`set image deployment/${name} web=example.com/web:hotfix`);
  }
  const files = [
    box.write("elsewhere.yaml", deployment({ metadata: { namespace: "default" } })),
    box.write("web.yaml", deployment()),
    ...["base", "overlays/prod", "overlays/staging"].map((folder) => `kustomize/${folder}/kustomization.yaml`),
  ];
  const lsp = await startLsp();
  const { groups } = await lsp.request("fieldwise/scan", {});
  const lineOf = async (name: string, path: string) => {
    const { object } = groups.flatMap(({ objects }: any) => objects).find((one: any) => one.name === name);
    const place = await lsp.request("fieldwise/findSource", { object, path, uris: files.map((file) => lsp.uri(file)) });
    const file = place?.uri.slice(lsp.uri("").length + 1);
    return place && `${file} ${box.read(file).split("\n")[place.range.start.line].trim()}`;
  };
  expect(await lineOf("web", IMAGE)).toBe("web.yaml image: example.com/web:1");
  expect(await lineOf("prod-api", ".spec.replicas")).toMatch(/^kustomize\/overlays\/prod\/\S+ (count|replicas): \d/);
  expect(await lineOf("no-file", IMAGE)).toBeNull();
});
