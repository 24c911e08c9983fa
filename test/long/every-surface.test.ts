// The planted value is put where each kind of secret would be, and then every command and request runs.
// Both lists are held against the program's own, so a new command or request fails here until it has an entry.
import { expect } from "vitest";
import { commandsWith } from "../../server/src/cli/commands/registry";
import { customHandlers } from "../../server/src/lsp/requests";
import { bootstrap, installFlux, reconcileAll } from "../controllers/flux";
import { commit, initRepository } from "../controllers/replay";
import { fluxTest as test } from "../support/fixtures";
import { linesOf, type LspClient } from "../support/lsp-client";
import { configMap, deployment } from "../support/objects";
import { everyAnswer, leaksIn, PLANTED } from "../support/planted";
import { eventually } from "../support/process";
import type { Sandbox } from "../support/sandbox";

const FORMATS = commandsWith([]).check.takes.flatMap((one: any) => (one.long === "--output" ? one.argChoices : []));
const [SITE, LOGIN] = ["secrets/app/site.yaml", "secrets/plain/login.yaml"];
const secret = (name: string, stringData: object) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name },
  stringData,
});
const site = configMap({ url: "redis://${PASSWORD}/cache", mode: "calm" }, "site");

const COMMANDS: Record<string, string[]> = {
  plan: [...FORMATS.map((format) => `-o ${format}`), `${SITE} ${LOGIN} --context viewer`],
  check: [...FORMATS.map((format) => `-o ${format}`), "--server", `${SITE} ${LOGIN} --server`],
  init: [""],
  sources: ["", "-o json"],
  blame: ["configmap/site secret/login", "configmaps -o json", `${SITE} ${LOGIN}`],
  scan: ["", "configmaps,secrets -o json"],
  watch: ["configmaps,secrets --for 6s", "configmaps,secrets --for 6s -o json"],
  diff: ["", `${SITE} ${LOGIN} --force-conflicts`],
  apply: [SITE, `${LOGIN} --force-conflicts`],
  migrate: [LOGIN, "--live secret/login"],
  release: ["configmap/site --field .data.url --field-manager oncall"],
  retire: ["configmap/site oncall", "secret/login oncall"],
  extract: [
    "configmap/site --field-manager kustomize-controller",
    "configmap/site --field-manager oncall",
    "secret/login",
  ],
  snapshot: ["", `${SITE} ${LOGIN}`],
};

/** A Secret that is applied client-side, and a ConfigMap into which Flux puts a Secret's value. Both have a hand edit. */
async function plant(box: Sandbox) {
  await Promise.all([installFlux(box), initRepository(box)]);
  await box.apply(secret("vars", { PASSWORD: `${PLANTED}-1` }), "ci");
  box.write(SITE, site);
  box.write("secrets/app/old.yaml", configMap({ url: "${PASSWORD}" }, "old"));
  await box.kubectl(`apply -f ${box.write(LOGIN, secret("login", { password: `${PLANTED}-2` }))}`);
  await commit(box);
  const postBuild = { substituteFrom: [{ kind: "Secret", name: "vars" }] };
  const root = await bootstrap(box, { path: "./secrets/app", targetNamespace: box.namespace, postBuild });
  expect((await box.live(site)).data.url).toContain(PLANTED);
  box.write("secrets/app/old.yaml", "");
  const editByHand = (n: number) =>
    Promise.all([
      box.patch(site, "oncall", { data: { url: `redis://${PLANTED}-${n}/cache`, mode: `loud-${n}` } }),
      box.patch(secret("login", {}), "oncall", { stringData: { password: `${PLANTED}-${n}` } }),
    ]);
  await editByHand(3);
  return { root, editByHand };
}

test("no command prints a secret value", async ({ box }) => {
  expect(Object.keys(COMMANDS).sort()).toEqual(Object.keys(commandsWith([])).sort());
  const { root, editByHand } = await plant(box);
  const run = async (line: string) => {
    const { stdout, stderr } = await box.fieldwise(`${line} --verbose`.split(/ +/));
    return [line, stdout + stderr];
  };
  const { watch, ...others } = COMMANDS;
  const outputs: string[][] = [];
  for (const [name, lines] of Object.entries(others))
    outputs.push(...(await Promise.all(lines.map((line) => run(`${name} ${line}`)))));

  let isWatching = true;
  const watched = Promise.all(watch.map((line) => run(`watch ${line}`))).finally(() => (isWatching = false));
  for (let n = 4; isWatching; n++) await editByHand(n).then(() => reconcileAll(box, root));
  for (const [, output] of await watched) expect(output).toContain(".data.url");

  for (const [line, output] of [...outputs, ...(await watched)]) {
    expect([line, leaksIn(output)]).toEqual([line, []]);
    expect([line, output]).not.toEqual([line, expect.stringMatching(/^error: |Unexpected failure/m)]);
  }
});

test("no request of the editor gives a secret value, also with no file open", async ({ box, startLsp }) => {
  await plant(box);
  const lsp: LspClient = await startLsp({ hasCommands: true });
  const asked = new Set<string>();
  const request = lsp.request.bind(lsp);
  lsp.request = (method, ...rest) => (asked.add(method), request(method, ...rest));

  // The Cluster view and what it opens.
  const scan = await lsp.request("fieldwise/scan", {});
  const object = scan.managers.flatMap(({ objects }: any) => objects).find(({ name }: any) => name === "site").object;
  await eventually(async () =>
    expect((await lsp.request("fieldwise/liveDocument", { object, from: "" })).text).toContain("url: (hidden)"),
  );
  await lsp.request("fieldwise/closeLiveDocument", { object, from: "" });
  await lsp.request("fieldwise/findSource", { object });
  await lsp.request("fieldwise/isScanCurrent", { id: scan.id });
  await lsp.request("fieldwise/checkWorkspace", { uris: [SITE, LOGIN].map((file) => lsp.uri(file)) });
  await lsp.request("fieldwise/planWorkspace", { uris: [lsp.uri("")] });
  await lsp.request("fieldwise/folderSources", { uri: lsp.uri("secrets") });
  for (const method of ["namespaces", "contexts", "connect"]) await lsp.request(`fieldwise/${method}`, {});
  await lsp.request("fieldwise/proposeSources", { uri: "" });

  await everyAnswer(lsp, Object.fromEntries([SITE, LOGIN].map((file) => [file, box.read(file)])));
  for (const file of [SITE, LOGIN]) {
    const uri = lsp.uri(file);
    const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 0 } };
    const about = { uri, range, manager: "oncall", pointer: ["data"], source: "" };
    for (const method of ["context", "extract", "reveal", "ownedLines", "followFinding", "nextFinding", "chooseSource"])
      await lsp.request(`fieldwise/${method}`, about);
    expect(linesOf(await lsp.plan(file)).join()).toContain(file === LOGIN ? "(hidden)" : "from a Secret");
    const retirement = await lsp.preview(file, { verb: "retire", manager: "oncall" });
    expect(await lsp.commit(retirement)).toMatchObject({ outcome: "done" });
    await lsp.request("fieldwise/predictAs", about);
    await lsp.check(file);
  }

  const offered = Object.keys(customHandlers({ environment: {} } as any, {} as any));
  expect(offered.filter((method) => !asked.has(method))).toEqual([]);
  expect(leaksIn(lsp.transcript)).toEqual([]);
});

test("what is kept or published also hides values that are named like credentials", async ({ box }) => {
  const withEnv = (value: string) =>
    deployment({
      container: {
        env: [
          { name: "DB_PASSWORD", value },
          { name: "LEVEL", value: `shown-${value.at(-1)}` },
        ],
      },
    });
  const settings = (n: number) =>
    configMap({ apiToken: `${PLANTED}${n}`, "app.ini": `a=1\npassword = ${PLANTED}${n}\n` });
  await box.kubectl(`apply -f ${box.write("app.yaml", withEnv(`${PLANTED}1`), settings(1))}`);
  box.write("app.yaml", withEnv(`${PLANTED}2`), settings(2));
  const outputOf = async (args: string) => (await box.fieldwise(`${args} app.yaml --field-manager ci`)).stdout;

  expect(await outputOf("check")).toContain(`${PLANTED}1`);
  for (const args of ["snapshot", ...["sarif", "github", "markdown"].map((format) => `check -o ${format}`)]) {
    const output = await outputOf(args);
    expect([args, leaksIn(output), output.includes("shown-1")]).toEqual([args, [], true]);
  }
});
