import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { test } from "../support/fixtures";
import { configMap, deployment } from "../support/objects";
import { CLI, type Sandbox } from "../support/sandbox";

const CLIENT_SIDE = "kubectl-client-side-apply";
const MAPS = ["a", "b", "c"].map((name) => configMap({ kept: "1", dropped: "1" }, name));

const ownersOfAll = (box: Sandbox) => Promise.all(MAPS.map(async (map) => (await box.owners(map)).join()));
const deployAll = (box: Sandbox) => box.kubectl(`apply -f ${box.write("maps.yaml", ...MAPS)}`);

test("migrate --live has one preview, changes no value, and lets the next apply delete", async ({ box }) => {
  await deployAll(box);
  await box.kubectl("apply -f -", deployment());
  await box.apply(configMap({}, "modern"), "ci");
  const { spec } = await box.live(deployment());
  const command = "migrate --live configmaps deployment/web --field-manager ci";

  const unasked = await box.fieldwise(command);
  expect(unasked.stdout).toContain("Skipped 1 object with no client-side owner.");
  expect(unasked.stdout.match(/No value changes now/g)).toHaveLength(1);
  expect([unasked.code, await ownersOfAll(box)]).toEqual([2, [CLIENT_SIDE, CLIENT_SIDE, CLIENT_SIDE]]);

  expect((await box.fieldwise(`${command} --yes`)).code).toBe(0);
  expect([await ownersOfAll(box), (await box.live(deployment())).spec]).toEqual([["ci", "ci", "ci"], spec]);
  expect((await box.live(MAPS[0])).data).toEqual(MAPS[0].data);
  expect((await box.apply(configMap({ kept: "2" }, "a"), "ci")).data).toEqual({ kept: "2" });
});

test("an interrupted run says what was done, and a second run finishes it", async ({ box, proxy }) => {
  await deployAll(box);
  const command = "migrate --live configmaps --yes";
  const child = spawn(process.execPath, [CLI, ...command.split(" ")], { cwd: box.cwd, env: box.env });
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr += chunk));
  proxy.intercept = ({ isWrite, url }) =>
    isWrite && url.includes("/b?") && child.kill("SIGINT") && once(child.stderr, "data");
  const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  expect(stdout).toMatch(/ConfigMap\/c in \S+: not written: cancelled/);
  expect(stderr).toContain("2 of 3 objects written. Run the command again to finish.");
  expect([code, await ownersOfAll(box)]).toEqual([2, ["kubectl", "kubectl", CLIENT_SIDE]]);

  proxy.intercept = () => false;
  expect(await box.fieldwise(command)).toMatchObject({ code: 0, stdout: expect.stringContaining("Skipped 2") });
  expect(await ownersOfAll(box)).toEqual(["kubectl", "kubectl", "kubectl"]);
  expect(await box.fieldwise(command)).toMatchObject({ code: 0, stdout: expect.stringContaining("Nothing to write") });
});

test("a migration gives no object a second deployer", async ({ box }) => {
  await deployAll(box);
  await box.apply(MAPS[1], "other-ci");
  expect(await box.fieldwise("migrate --live configmaps --field-manager ci --yes")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Skipped 1 object with another deployer: ConfigMap\/b in \S+ \("other-ci"\)/),
  });
  expect(await ownersOfAll(box)).toEqual(["ci", `${CLIENT_SIDE},other-ci`, "ci"]);
});

test("retire takes a selection across namespaces, and leaves the rest", async ({ box }) => {
  const [labels, elsewhere] = [{ run: box.namespace }, `${box.namespace}-b`];
  await box.api.createNamespace(elsewhere);
  const maps = [
    configMap({ a: "1" }, "here", { labels }),
    configMap({ a: "1" }, "there", { labels, namespace: elsewhere }),
    configMap({ a: "1" }, "unlabelled"),
  ];
  for (const map of maps) await box.apply(map, "old-ci");
  await box.apply(configMap({}, "fresh", { labels }), "ci");
  expect(await box.fieldwise(`retire configmaps old-ci --into ci -A -l run=${box.namespace} --yes`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Skipped 1 object without the manager "old-ci".'),
  });
  expect(await Promise.all(maps.map((map) => box.owners(map, "data", "a")))).toEqual([["ci"], ["ci"], ["old-ci"]]);
});

test("nothing is written if the user may not change one of the objects", async ({ box }) => {
  await deployAll(box);
  const rule = { apiGroups: [""], resources: ["configmaps"] };
  const rules = [
    { ...rule, verbs: ["get", "list"] },
    { ...rule, verbs: ["patch"], resourceNames: ["a", "b"] },
  ];
  await box.api.grant({ kind: "User", name: "partial" }, rules, box.namespace);
  box.configure({ users: ["partial"] });
  const refused = await box.fieldwise("migrate --live configmaps --context partial --yes");
  expect(refused).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/ConfigMap\/c .*You are not allowed to patch/),
  });
  expect(await ownersOfAll(box)).toEqual([CLIENT_SIDE, CLIENT_SIDE, CLIENT_SIDE]);
  expect((await box.fieldwise("migrate --live cm/a cm/b --context partial --yes")).code).toBe(0);
});

test("a hotfix that comes after the preview keeps its value and its owner", async ({ box, proxy }) => {
  await deployAll(box);
  proxy.intercept = async ({ isWrite, url }) => {
    if (isWrite && url.includes("/a?")) await box.patch(MAPS[1], "oncall", { data: { kept: "hotfix" } });
  };
  expect((await box.fieldwise("migrate --live configmaps --yes")).code).toBe(0);
  expect(await ownersOfAll(box)).toEqual(["kubectl", "kubectl,oncall", "kubectl"]);
  expect([(await box.live(MAPS[1])).data.kept, await box.owners(MAPS[1], "data", "kept")]).toEqual([
    "hotfix",
    ["oncall"],
  ]);
});

test("a selection that is missing or mistyped writes nothing", async ({ box }) => {
  await deployAll(box);
  for (const args of [
    ["migrate", "--live"],
    ["migrate", "--live", "configmaps", "-l", ""],
    ["migrate", "--live", "configmap/a", "configmap/none"],
    ["migrate", "--live", "configmaps", "--field-manager", CLIENT_SIDE],
    ["migrate", "maps.yaml", "-A"],
    ["retire", "configmap/a", CLIENT_SIDE, "-A"],
  ])
    expect((await box.fieldwise([...args, "--yes"])).code, args.join(" ")).toBe(2);
  expect(await ownersOfAll(box)).toEqual([CLIENT_SIDE, CLIENT_SIDE, CLIENT_SIDE]);
});
