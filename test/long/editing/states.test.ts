// What the editor is told where it cannot check, cannot write, or has two objects of one name.
import MarkdownIt from "markdown-it";
import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";
import { stringify } from "yaml";
import { FIRST_LOOKUP_MS } from "../../../server/src/lsp/publisher";
import { initRepository } from "../../controllers/replay";
import { fluxTest, test } from "../../support/fixtures";
import { linesOf } from "../../support/lsp-client";
import { configMap, deployment } from "../../support/objects";
import { eventually } from "../../support/process";
import { playFluxStory } from "../../support/story";

fluxTest(
  "in an untrusted workspace, a file that Flux deploys is not checked, and says why",
  async ({ box, startLsp }) => {
    await playFluxStory(box);
    const lsp = await startLsp({ trusted: false });
    for (const name of ["flux/apps/storefront/search.yaml", "flux/clusters/prod/storefront.yaml"]) {
      await lsp.open(name, box.read(name));
      expect(await lsp.status(name)).toMatchObject({
        state: "unknown",
        summary: expect.stringMatching(/^(not checked|partly unchecked)$/),
      });
      expect(lsp.diagnostics(name)[0].message).toMatch(/^Not checked[^]*Trust the workspace/);
    }
  },
);

test("Check Workspace leaves out what is excluded and what Git ignores, as the command line does", async ({
  box,
  startLsp,
}) => {
  await initRepository(box);
  for (const name of ["kept", "excluded", "ignored"]) box.write(`${name}/map.yaml`, configMap({}, name));
  box.write(".fieldwise.yaml", { exclude: ["excluded/**"] });
  box.write(".gitignore", "ignored/\n");
  const lsp = await startLsp();
  const { message } = await lsp.request("fieldwise/checkWorkspace", { uris: [lsp.uri("")] });
  expect([message, (await box.check([])).verdicts]).toEqual([expect.stringMatching(/^Checked 1 object\b/), ["create"]]);
});

test("a read-only user stays that while the cluster is away", async ({ box, proxy, startLsp }) => {
  await box.apply(configMap({ level: "info" }), "ci");
  const lsp = await startLsp({ context: "viewer", hasCommands: true });
  await lsp.open("map.yaml", JSON.stringify(configMap({ level: "debug" })));
  await eventually(async () => expect((await lsp.status("map.yaml")).isReadOnly).toBe(true));
  proxy.intercept = ({ response }) => (response.destroy(), true);
  proxy.dropConnections();
  await eventually(async () => expect((await lsp.status("map.yaml")).summary).toContain("connection lost"));
  expect(await lsp.status("map.yaml")).toMatchObject({ isReadOnly: true, canApply: false });
  expect((await lsp.lenses("map.yaml"))[0].title).toBe("Read-only");
});

test("namesakes in two namespaces are told apart, can each be taken over, and keep their live documents", async ({
  box,
  startLsp,
}) => {
  const namespaces = [box.namespace, `${box.namespace}-b`];
  await box.api.createNamespace(namespaces[1]);
  const maps = namespaces.map((namespace) => configMap({ level: "info" }, "settings", { namespace }));
  for (const map of maps) await box.apply({ ...map, data: { level: `of-${map.metadata.namespace}` } }, "oncall");
  const lsp = await startLsp({ fieldManager: "ci" });
  const name = box.write("both.yaml", ...maps);
  await lsp.open(name, box.read(name));
  const uri = lsp.uri(name);
  const objects = await lsp.request("fieldwise/objects", { uri });
  expect(objects.map(({ qualifier }: any) => qualifier)).toEqual(namespaces.map((one) => `ConfigMap in ${one}`));

  const { conflicts } = await lsp.preview(name);
  const preview = await lsp.preview(name, { verb: "apply", force: conflicts.map(({ force }: any) => force) });
  for (const namespace of namespaces)
    expect(preview.details.join("\n")).toMatch(new RegExp(`settings in ${namespace}:`));
  const diff = await lsp.request("fieldwise/preview", {
    targets: [{ uri, object: objects[1].object }],
    operation: { verb: "diff" },
  });
  expect(diff.title).toContain(`ConfigMap/settings in ${namespaces[1]}`);

  const liveText = async () =>
    (await lsp.request("fieldwise/liveDocument", { object: objects[1].liveObject, from: uri })).text;
  await eventually(async () => expect(await liveText()).toContain(`of-${namespaces[1]}\n`));
  await lsp.replace(name, `namespace: ${namespaces[1]}`, "namespace: default");
  await lsp.check(name);
  expect(await liveText()).toContain(`of-${namespaces[1]}\n`);
});

test("an object that was just deployed is in sync, and a key of stringData is in the file", async ({
  box,
  startLsp,
}) => {
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { password: "x" } };
  const name = box.write("app.yaml", deployment(), secret);
  await box.kubectl(`create -f ${name}`);
  const lsp = await startLsp();
  await lsp.open(name, box.read(name));
  const uri = lsp.uri(name);
  const objects = await lsp.request("fieldwise/objects", { uri });
  expect([(await lsp.status(name)).summary, ...objects.map(({ verdict }: any) => verdict)]).toEqual([
    "unchanged",
    "unchanged",
    "unchanged",
  ]);
  expect(linesOf(await lsp.plan(name)).filter((line) => /^ +[~+-]/.test(line))).toEqual([]);
  const [{ fields }] = await lsp.request("fieldwise/managers", { uri, object: objects[1].object });
  expect(fields.find(({ label }: any) => label === "password")).toMatchObject({
    inFile: true,
    pointer: ["stringData", "password"],
  });
});

test("a first line states the fact, a hint fits its line, and the status leads from finding to finding", async ({
  box,
  startLsp,
}) => {
  await box.apply(deployment(), "ci");
  await box.autoscale(deployment(), 10);
  const image = `registry.example.com/${"a-very-long-folder/".repeat(6)}web:hotfix`;
  for (const manager of ["a-deployment-pipeline-with-a-rather-long-name", "another-pipeline"])
    await box.api.apply(deployment({ replicas: null, image }), manager, box.namespace, "&force=true");
  const lsp = await startLsp({ fieldManager: "ci" });
  const name = box.write("web.yaml", deployment());
  await lsp.open(name, box.read(name));
  const [replicas, ofImage] = lsp.diagnostics(name).map(({ message }) => message.split("\n")[0]);
  expect(replicas).toBe("The autoscaler owns replicas (10); applying 2 will be refused.");
  expect(ofImage).toMatch(/^"[^"]+" and others own image \(".{1,20}"\); applying ".{1,20}" will be refused\.$/);
  for (const hint of await lsp.hints(name)) expect(hint.replace(/^\d+ /, "").length).toBeLessThan(43);

  const lines = lsp.diagnostics(name).map(({ range }) => range.start.line);
  const after = async (line: number) =>
    (await lsp.request("fieldwise/nextFinding", { uri: lsp.uri(name), line })).range.start.line;
  expect([await after(0), await after(lines[0]), await after(lines[1])]).toEqual([lines[0], lines[1], lines[0]]);
});

test("the only links in a hover are those to its fixes, whatever a value or a manager's name says", async ({
  box,
  startLsp,
}) => {
  const link = "[click](command:fieldwise.runFix) <https://example.com>";
  await box.apply(configMap({ level: `](x) ${link}` }), link);
  const lsp = await startLsp({ fieldManager: "ci", hasCommands: true });
  await lsp.open(box.write("map.yaml", configMap({ level: "info" })), box.read("map.yaml"));
  const html = new MarkdownIt().render((await lsp.hover("map.yaml", "level"))!);
  const titles = Array.from(
    html.matchAll(/<a href="(.*?)"/g),
    ([, href]) => JSON.parse(decodeURIComponent(href.replace("command:fieldwise.runFix?", "")))[0].title,
  );
  const offered = (await lsp.actions("map.yaml", "level")).map(({ title }) => title);
  expect(titles).toEqual(offered.slice(0, 3));
});

test("fixes that are asked for at once wait for the cluster, and no diagnostic comes before them", async ({
  box,
  proxy,
  startLsp,
}) => {
  await box.apply(configMap({ level: "debug" }), "platform");
  proxy.intercept = ({ url }) => url.includes("/configmaps") && setTimeout(2 * FIRST_LOOKUP_MS);
  const lsp = await startLsp({ fieldManager: "ci" });
  const textDocument = {
    uri: lsp.uri("map.yaml"),
    languageId: "yaml",
    version: 1,
    text: stringify(configMap({ level: "info" })),
  };
  await lsp.notify("textDocument/didOpen", { textDocument });
  const start = { line: 5, character: 3 };
  const context = { diagnostics: [], triggerKind: 1 };
  const actions = await lsp.request("textDocument/codeAction", { textDocument, range: { start, end: start }, context });
  expect(actions.map(({ title }: any) => title)).toContain('Use the live value of level: "debug"');
  await eventually(() => expect(lsp.published[0].diagnostics).toMatchObject([{ code: "conflict" }]), 5000);
});
