import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, inject, onTestFinished } from "vitest";
import { editorSuite, test as editorTest } from "../../support/editor-suite";
import { configMap } from "../../support/objects";
import { eventually, writeFiles } from "../../support/process";
import { FaultProxy } from "../../support/proxy";
import { playOverlayStory } from "../../support/story";

const test = inject("render") ? editorTest : editorTest.skip;
const [BROKEN, BROKEN_TEXT] = ["broken/kustomization.yaml", "resources: [missing.yaml]\n"];
const STAGING = "bakery-staging";
/** Only the context `staging` goes through it. */
let proxy: FaultProxy;
const suite = editorSuite(async (box) => {
  proxy = await FaultProxy.start(box.info);
  await box.api.createNamespace(STAGING);
  await box.kubectl("config rename-context admin prod");
  await box.kubectl(`config set-cluster slow --server=${proxy.url} --certificate-authority=${box.info.certificate}`);
  await box.kubectl(`config set-context staging --cluster=slow --user=admin --namespace=${STAGING}`);
  await box.apply(configMap({ level: "of-prod" }), "ci");
  await box.api.apply(configMap({ level: "of-staging" }), "ci", STAGING);
  box.write("settings.yaml", configMap({ level: "new" }));
  await box.apply(configMap({ level: "debug" }, "flags"), "platform");
  box.write("flags.yaml", `# fieldwise: manager=ci\n${JSON.stringify(configMap({ level: "info" }, "flags"))}\n`);
  if (!inject("render")) return;
  await playOverlayStory(box);
  // This overlay comes first by name, has no finding, and shares the base.
  box.write("kustomize/overlays/dev/kustomization.yaml", "namePrefix: dev-\nresources: [../../base]\n");
  box.write(BROKEN, BROKEN_TEXT);
  return { settings: { "fieldwise.kustomizePath": inject("render")!.kustomize } };
}, "bakery");

afterEach(() => {
  proxy.intercept = () => false;
  setWorkspaceSettings({});
});
afterAll(() => proxy?.close());

const setWorkspaceSettings = (settings: object) => suite.box.write(".vscode/settings.json", JSON.stringify(settings));

async function openSettings(): Promise<void> {
  await suite.editor.open("settings.yaml");
  await suite.editor.lens("no conflicts as ci").waitFor();
  await suite.editor.shows("no conflicts", "prod");
}

async function checkWorkspace(): Promise<void> {
  await suite.editor.command("Fieldwise: Check Workspace");
  await suite.editor.toast("1 source could not be checked");
}

test("a diff names its context, and closes on a switch of context or namespace", async () => {
  const { editor } = suite;
  await openSettings();
  await editor.lens("Diff").click();
  await editor.tab("prod: ConfigMap/settings ↔").waitFor();
  await editor.diffText();
  expect(await editor.page.locator(".monaco-diff-editor .original").first().innerText()).toMatch(/in\s"prod"\sat/);
  await editor.status("prod", "context").click();
  await editor.row("staging").click();
  await editor.tab("↔").waitFor({ state: "detached" });

  await editor.shows("no conflicts", "staging");
  await editor.lens("Diff").click();
  await editor.tab("staging: ConfigMap/settings ↔").waitFor();
  setWorkspaceSettings({ "fieldwise.namespace": "default" });
  await editor.tab("↔").waitFor({ state: "detached" });
  setWorkspaceSettings({});
  await editor.followKubeconfig();
  await editor.shows("no conflicts", "prod");
});

test("the live object clears at once on a switch to a slow cluster, and follows to its namespace", async () => {
  const { editor } = suite;
  await openSettings();
  await editor.command("Fieldwise: Show Live Object");
  await eventually(async () => expect(await editor.text()).toMatch(/Live in context "prod"[^]*level: of-prod/));
  let answer = () => {};
  const held = new Promise<void>((resolve) => (answer = resolve));
  proxy.intercept = () => held;
  await editor.switchContext("staging");
  await eventually(async () => expect(await editor.text()).toContain('Reading it from context "staging"'));
  expect(await editor.text()).not.toContain("of-prod");
  answer();
  await eventually(async () =>
    expect(await editor.text()).toMatch(/in bakery-staging[^]*"staging"[^]*level: of-staging/),
  );

  // It also follows once its file is closed.
  await editor.tab(/^settings.yaml/).click({ button: "middle" });
  await editor.followKubeconfig();
  await eventually(async () => expect(await editor.text()).toMatch(/in bakery\n[^]*level: of-prod/));
  await editor.status(/^\s*prod\s*$/, "context").waitFor();
});

test("Predict as… shows as an override, and holds in one context only", async () => {
  const { editor } = suite;
  await openSettings();
  await editor.lens("as ci").click();
  await editor.row("Another name").click();
  await editor.page.locator(".quick-input-title", { hasText: "Name of the field manager" }).waitFor();
  await editor.page.keyboard.type("oncall\n");
  await editor.row("Server-side").click();
  await editor.shows("1 conflict", "prod · oncall (override)");
  await editor.lens("as oncall (override)").waitFor();
  await editor.switchContext("staging");
  await editor.shows("no conflicts", /staging · ci\s*$/);
  await editor.followKubeconfig();
  await editor.status("prod · oncall (override)", "context").waitFor();
});

test("a lens catches up although its editor loses the focus just after an edit", async () => {
  const { editor } = suite;
  await openSettings();
  await editor.typeValue("level", "new", "of-prod");
  await editor.page.locator(".pane-header", { hasText: "Outline" }).click();
  await editor.lens("unchanged as ci").waitFor();
});

test("ages keep counting in an outage", async () => {
  const { editor } = suite;
  await openSettings();
  await editor.switchContext("staging");
  await editor.shows("no conflicts", "staging");
  proxy.intercept = ({ response }) => (response.destroy(), true);
  proxy.dropConnections();
  const seconds = async (text: Promise<string>) => Number(/last\sread\s(\d+)\ssecond/.exec(await text)![1]);
  const ages = () => Promise.all([editor.lens("lost"), editor.status("lost")].map((one) => seconds(one.innerText())));
  const [lens, status] = await eventually(ages);
  await eventually(async () => {
    const now = await ages();
    expect(Math.min(now[0] - lens, now[1] - status)).toBeGreaterThan(8);
  }, 45_000);
  await editor.screenshot("outage");
  proxy.intercept = () => false;
  await editor.followKubeconfig();
});

test("with a snapshot set, Switch Context says why it does nothing", async () => {
  const { editor, box } = suite;
  await openSettings();
  writeFiles(box.home, { "snapshot.json": (await box.fieldwise("snapshot settings.yaml")).stdout });
  setWorkspaceSettings({ "fieldwise.snapshot": join(box.home, "snapshot.json") });
  await editor.status("snapshot from").waitFor();
  await editor.status("", "context").click();
  expect(await editor.toast("no context is used")).toContain("fieldwise.snapshot");
  setWorkspaceSettings({});
  await editor.status("snapshot from").waitFor({ state: "detached" });
});

test("a finding of Check Workspace stays until it is fixed", async () => {
  const { editor, box } = suite;
  await checkWorkspace();
  const filter = editor.problemFilter;
  await editor.screenshot("workspace-problems");
  await filter.fill("Cannot build");
  await editor.problem(/Cannot build the overlay.*says/).waitFor();
  await editor.problem(/kustomization.yaml.*broken/).waitFor();

  await filter.fill("flags.yaml");
  await editor.goToProblem('applying "info"');
  await editor.lens("1 conflict").waitFor();
  await editor.command("View: Close Editor");
  await editor.tab("flags.yaml").waitFor({ state: "detached" });
  await editor.problem('applying "info"').waitFor();
  box.write("flags.yaml", box.read("flags.yaml").replace("info", "trace"));
  await editor.problem('applying "trace"').waitFor();
  box.write("flags.yaml", box.read("flags.yaml").replace("trace", "debug"));
  await editor.problem("applying").waitFor({ state: "detached" });

  await filter.fill("Cannot build");
  await editor.problem(/Cannot build the overlay.*says/).waitFor();
  rmSync(join(box.cwd, BROKEN));
  onTestFinished(() => void box.write(BROKEN, BROKEN_TEXT));
  await editor.problem(/Cannot build the overlay.*says/).waitFor({ state: "detached" });
});

test("a click on an overlay's finding opens that overlay", async () => {
  const { editor, box } = suite;
  await checkWorkspace();
  await editor.problemFilter.fill("base/deployment.yaml");
  await editor.goToProblem("[kustomize/overlays/prod]");
  await editor.status("overlays/prod (1 of 3)", "source").waitFor();

  await box.kubectl("scale deployment/staging-api --replicas=7");
  await editor.goToProblem("[kustomize/overlays/staging]");
  await editor.status("overlays/staging (1 of 3)", "source").waitFor();
  await editor.goToProblem("[kustomize/overlays/prod]");
  await editor.status("overlays/prod (1 of 3)", "source").waitFor();
});

test("Toggle All Owners works when the workspace sets inlayHints, and writes no setting", async () => {
  const { editor, box } = suite;
  setWorkspaceSettings({ "fieldwise.inlayHints": "off" });
  await openSettings();
  await editor.command("Fieldwise: Toggle All Owners");
  await eventually(async () => expect(await editor.hints()).toContain("ci"));
  await editor.command("Fieldwise: Toggle All Owners");
  await eventually(async () => expect(await editor.hints()).toBe(""));
  expect(box.read(".vscode/settings.json")).toBe('{"fieldwise.inlayHints":"off"}');
});

test("the walkthrough can be run twice, and changes no setting", async () => {
  const { editor } = suite;
  const settings = editor.userSettings();
  for (let run = 0; run < 2; run++) {
    await editor.command("Welcome: Open Walkthrough");
    await editor.row("Get Started with Fieldwise").click();
    const take = async (title: string, name: string) => {
      const step = editor.page.locator(".getting-started-step", { hasText: title });
      await step.locator(".step-title").click();
      await step.getByRole("button", { name, exact: true }).click();
    };
    await take("Open the example", "Open the Example");
    await editor.shows("1 conflict (snapshot from", "example · ci");
    // Beside the example, the page is too narrow for its pictures.
    await editor.page
      .locator(".step-description-container:visible", { hasText: "no request leaves your machine" })
      .waitFor();
    await take("See who owns what", "Show Every Owner");
    await editor.tab("web.yaml").click();
    await eventually(async () => expect(await editor.hints()).toContain("ci"));
    if (run === 0) await editor.screenshot("walkthrough");
    expect(await editor.hover("replicas", "Owned by")).toContain("Snapshot from");
    await editor.quickFix("replicas", "Remove replicas from the file");
    await editor.status("no conflicts").waitFor();
    expect(await editor.lens("Apply").count()).toBe(0);
    await editor.tab(/Welcome|Walkthrough/).click();
  }
  expect(await editor.tab("web.yaml").count()).toBe(1);
  expect(editor.userSettings()).toBe(settings);
  await editor.command("Fieldwise: Toggle All Owners");
});
