import { afterAll, expect, onTestFinished } from "vitest";
import { editorSuite, test } from "../support/editor-suite";
import { autoscaler, configMap, deployment, imageOf } from "../support/objects";
import { eventually } from "../support/process";
import { FaultProxy } from "../support/proxy";

let proxy: FaultProxy;
const suite = editorSuite(async (box) => {
  proxy = await FaultProxy.start(box.info);
  box.configure({ server: proxy.url });
  await box.kubectl("config set-context prod-eu --cluster=local --user=admin --namespace=" + box.namespace);
  for (let i = 0; i < 6; i++) box.write(`many/map-${i}.yaml`, configMap({ n: "1" }, `map-${i}`));
  return { settings: { "fieldwise.fieldManager": "ci", "fieldwise.protectedContexts": ["prod-*"] } };
});

afterAll(() => proxy?.close());

/** Opens the object's file, and waits until Fieldwise shows this verdict on it. */
async function open(name: string, object: object, verdict: string) {
  await suite.editor.open(suite.box.write(`${name}.yaml`, object));
  await suite.editor.lens(`${verdict} as ci`).waitFor();
  await suite.editor.status("admin · ci", "context").waitFor();
}

/** Runs an action twice: cancelled, it must leave the object as it was; confirmed, it returns the dialog's text. */
async function cancelThenConfirm(object: object, button: string, start: () => Promise<unknown>): Promise<string> {
  const before = await suite.box.live(object);
  await start();
  await suite.editor.answer("Cancel");
  await suite.editor.page.locator(".monaco-diff-editor").waitFor({ state: "detached" });
  expect(await suite.box.live(object)).toEqual(before);
  await start();
  await suite.editor.diffText();
  await suite.editor.screenshot(button.toLowerCase());
  const asked = await suite.editor.answer(button);
  await suite.editor.toast("updated");
  return asked;
}

test("take over one field, told who writes it back", async () => {
  const { editor, box } = suite;
  const web = deployment({ name: "takeover" });
  await box.apply(web, "ci");
  await box.autoscale(web, 10);
  await open("takeover", web, "1 conflict");
  const asked = await cancelThenConfirm(web, "Apply", () => editor.quickFix("replicas", "Take over replicas"));
  expect(asked).toContain('"kube-controller-manager" will write it back');
  expect((await box.live(web)).spec.replicas).toBe(2);
});

test("with several conflicts, each must be ticked, and one fix mends all of a manager's", async () => {
  const { editor, box } = suite;
  const web = deployment({ name: "several" });
  await box.apply(web, "ci");
  await box.patch(web, "kubectl-edit", {
    spec: deployment({ name: "several", replicas: 4, image: "example.com/web:hotfix" }).spec,
  });
  await open("several", web, "2 conflicts");
  await editor.quickFix("replicas", "Take over replicas");
  await editor.row(".image").waitFor();
  await editor.page.keyboard.press("Enter");
  await editor.page.locator(".quick-input-title", { hasText: "Select 1 more" }).waitFor();
  expect((await box.live(web)).spec.replicas).toBe(4);
  await editor.quickFix("replicas", 'Fix all 2 conflicts with "kubectl-edit": use the live values');
  await editor.lens("unchanged").waitFor();
  expect(await editor.text()).toMatch(/replicas: 4[^]*web:hotfix/);
});

test("release replicas before they leave the file", async () => {
  const { editor, box } = suite;
  const web = deployment({ name: "release", replicas: 5 });
  await box.apply(web, "ci");
  await box.apply(autoscaler("release"), "ci");
  await open("release", web, "unchanged");
  await editor.squiggles("warning").waitFor();
  expect(await editor.showFixes("replicas", "Release replicas")).toHaveLength(1);
  await cancelThenConfirm(web, "Release", () => editor.quickFix("replicas", "Release replicas"));
  await editor.lens("unchanged as ci").waitFor();
  expect(await editor.text()).toContain("selector:");
  expect(await editor.text()).not.toContain("replicas");
  expect([(await box.live(web)).spec.replicas, await box.owners(web, "spec", "replicas")]).toEqual([5, []]);
});

test("release a field that is picked from the palette", async () => {
  const { editor, box } = suite;
  const web = deployment({ name: "picked" });
  await box.apply(web, "ci");
  await open("picked", web, "unchanged");
  await editor.command("Fieldwise: Release a Field");
  await editor.row("example.com/web:1").click();
  await editor.answer("Release");
  await editor.toast("updated");
  expect(await box.owners(web, "spec", "template", "spec", "containers", 'k:{"name":"web"}', "image")).toEqual([]);
});

test("migrate from client-side apply", async () => {
  const { editor, box } = suite;
  const map = configMap({ level: "info" }, "migrate");
  await box.kubectl("apply -f -", map);
  await open("migrate", configMap({ level: "debug" }, "migrate"), "1 conflict");
  await cancelThenConfirm(map, "Migrate", () => editor.quickFix("level", "Migrate from client-side apply"));
  await editor.squiggles("error").waitFor({ state: "detached" });
  expect([(await box.live(map)).data, await box.owners(map)]).toEqual([{ level: "info" }, ["ci"]]);
});

test("retire the manager that keeps a dropped field alive, then extract", async () => {
  const { editor, box } = suite;
  const map = configMap({ level: "info", legacy: "yes" }, "retire");
  await box.apply(map, "old-ci");
  await box.apply(map, "ci");
  await open("retire", configMap({ level: "info" }, "retire"), "unchanged");
  await cancelThenConfirm(map, "Retire", () => editor.quickFix(/^data$/, 'Retire "old-ci" into "ci"'));
  await editor.lens("1 removal").waitFor();
  expect([(await box.live(map)).data, await box.owners(map)]).toEqual([map.data, ["ci"]]);

  await editor.command("Fieldwise: Extract");
  await editor.row("Apply, ").click();
  await eventually(async () => expect(await editor.text()).toContain('legacy: "yes"'));
  expect(await editor.text()).toContain('# What "ci" owned in context "admin"');
});

test("the diff of a Secret hides its values", async () => {
  const { editor, box } = suite;
  const secret = (password: string) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "login" },
    data: { password: btoa(password) },
  });
  await box.apply(secret("old-planted"), "ci");
  await open("secret", secret("new-planted"), "no conflicts");
  await editor.lens("Diff").click();
  expect(await editor.diffText()).toContain("password: (hidden, after)");
  expect(await editor.page.locator(".monaco-diff-editor").innerText()).not.toMatch(/b2xkLXBs|bmV3LXBs|planted/);
});

test("Confirm with Server puts what only the server knows on its line", async () => {
  const { editor, box } = suite;
  const web = deployment({ name: "confirm" });
  await box.apply(web, "ci");
  // Whether this is allowed is a flag of the server.
  web.spec.template.spec.containers[0].securityContext = { privileged: true };
  await open("confirm", web, "no conflicts");
  await editor.command("Fieldwise: Confirm with Server");
  await editor.toast("The server's dry run: 1 error");
  expect(await editor.hover("privileged", "cluster policy")).toContain("The server refuses spec.template");
});

test("a change after the preview asks again", async () => {
  const { editor, box } = suite;
  const web = deployment({ name: "race", container: { args: ["--old"] } });
  await box.apply(web, "ci");
  await open("race", deployment({ name: "race", image: "example.com/web:2" }), "1 removal");
  await editor.lens("Apply").click();
  await editor.dialog.waitFor();
  await box.apply(deployment({ name: "race", image: "example.com/web:3", container: { args: ["--old"] } }), "ci");
  await editor.dialog.getByRole("button", { name: "Apply", exact: true }).click();
  await editor.dialog.getByText("changed on the cluster after the last preview").waitFor();
  expect(imageOf(await box.live(web))).toBe("example.com/web:3");
  await editor.answer("Apply");
  await eventually(async () => expect(imageOf(await box.live(web))).toBe("example.com/web:2"));
});

test("a folder is applied with progress, and Cancel says what was written", async () => {
  const { editor, box } = suite;
  const other = configMap({ level: "info" }, "other");
  await box.apply(other, "ci");
  await open("other", other, "unchanged");
  let goOn = () => {};
  proxy.intercept = ({ isWrite, url }) =>
    isWrite && url.includes("map-2") && new Promise<void>((resolve) => (goOn = resolve));
  onTestFinished(() => void (proxy.intercept = () => false));
  await editor.applyFolder("many");
  expect(await editor.answer("Apply")).toContain("Apply 6 objects");
  await editor.toast("map-2");
  await editor.screenshot("progress");
  await editor.page.locator(".notification-toast").getByRole("button", { name: "Cancel" }).click();
  // The language server reads in order, so with this answer it has the click, and the held write may go on.
  await editor.tab("other.yaml").click();
  await editor.hover("level", "Owned by");
  goOn();
  await editor.toast("3 of 6 objects written");
  const exist = await Promise.all(
    [0, 1, 2, 3, 4, 5].map(async (i) => (await box.live(configMap({}, `map-${i}`))) !== undefined),
  );
  expect(exist).toEqual([true, true, true, false, false, false]);
});

test("a protected context wants its name typed, even for a clean update", async () => {
  const { editor, box } = suite;
  const map = configMap({ level: "info" }, "protected");
  await box.apply(map, "ci");
  await open("protected", configMap({ level: "debug" }, "protected"), "no conflicts");
  await editor.switchContext("prod-eu");
  onTestFinished(() => editor.followKubeconfig());
  await editor.shows("no conflicts", "prod-eu · ci");
  const type = async (text: string) => {
    await editor.lens("Apply").click();
    await editor.answer("Apply");
    await editor.page.locator(".quick-input-box input").fill(text);
    await editor.page.keyboard.press("Enter");
  };
  await type("prod");
  await editor.page.locator(".quick-input-message", { hasText: "exactly" }).waitFor();
  await editor.page.keyboard.press("Escape");
  await editor.page.locator(".monaco-diff-editor").waitFor({ state: "detached" });
  expect((await box.live(map)).data.level).toBe("info");
  await type("prod-eu");
  await editor.toast("updated");
  expect((await box.live(map)).data.level).toBe("debug");
});
