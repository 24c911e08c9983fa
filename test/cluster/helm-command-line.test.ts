import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, delimiter, dirname, join } from "node:path";
import { expect, inject } from "vitest";
import { deployChart, mustHelm, template, VALUES_AS_CONFIG_MAP, writeChart } from "../support/charts";
import { renderTest as test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { leaksIn, PLANTED } from "../support/planted";
import { mustRun, run } from "../support/process";
import { lineOf, type Sandbox } from "../support/sandbox";

const CHART = "--helm chart --release app";
const SETTINGS = configMap({});
const SMALL = { "settings.yaml": VALUES_AS_CONFIG_MAP };

function printedCommand(output: string): string {
  return /helm upgrade app .*/.exec(output)![0];
}

test("values flags mean what they mean to Helm, and the printed command sends what was checked", async ({ box }) => {
  writeChart(box, { a: "default", b: "default", c: "default" }, SMALL);
  await deployChart(box);
  const hotfix = { a: "x", b: "x", c: "x", d: "x", e: "x", f: "x", g: "x" };
  await box.patch(SETTINGS, "hotfix", { data: hotfix });
  box.write("one.yaml", "a: one\nb: one\n");
  box.write("two.yaml", "b: two\nc: two\n");
  box.write("text", "from a file");
  const flags = [
    ...`${CHART} --set c=set --values one.yaml -f two.yaml --set-string d=007 --set-file f=text`.split(" "),
    ...["--set-json", 'e="json"', "--set-literal", "g=a,b c", "--force-conflicts", "--accept=overwrite"],
  ];
  const { stdout } = await box.fieldwise(["check", ...flags]);
  const predicted = Array.from(stdout.matchAll(/(\w) changes from "x" to "(.*?)"/g), ([, key, value]) => [key, value]);
  expect(stdout).toMatch(/two\.yaml:1:1.*\.data\.b/);
  expect(stdout).toContain("set at deploy time (probably as c)");

  await mustRun("sh", ["-c", printedCommand(stdout)], { cwd: box.cwd, env: box.env });
  const { data } = await box.live(SETTINGS);
  expect(data).toEqual({ a: "one", b: "two", c: "set", d: "007", e: "json", f: "from a file", g: "a,b c" });
  expect(Object.fromEntries(predicted)).toEqual(data);
});

test("values may come through a pipe, and dropping stored ones is pointed out", async ({ box }) => {
  writeChart(box, { mode: "calm" }, SMALL);
  await deployChart(box, "--set mode=loud,limit=high");
  const { stdout } = await box.fieldwise(`check ${CHART} -f - -o json`, { input: "mode: loud\n" });
  expect(JSON.parse(stdout)).toMatchObject({
    objects: [{ findings: [{ code: "removal", path: ".data.limit" }] }],
    notes: [
      expect.stringMatching(
        /drops the stored values of limit, so these are probably not the values that the release was deployed with/,
      ),
    ],
  });
});

test("the printed command hides a value that feeds a Secret, and runs only once it is given", async ({ box }) => {
  const secret = template("Secret", "login", "stringData:\n  hash: {{ sha256sum .Values.word }}");
  writeChart(
    box,
    {},
    { "login.yaml": secret, "map.yaml": template("ConfigMap", "settings", "data:\n  mode: {{ .Values.mode }}") },
  );
  const flags = `${CHART} --set mode=calm --set word=${PLANTED}`;
  const [check, apply] = await Promise.all([box.fieldwise(`check ${flags}`), box.fieldwise(`apply ${flags}`)]);
  expect(leaksIn(check.stdout + apply.stderr)).toEqual([]);
  expect(check.stdout).toMatch(/2 to create\. Release "app" does not exist .* first install/);
  const command = printedCommand(check.stdout);
  expect([command, printedCommand(apply.stderr)]).toEqual(
    Array(2).fill(expect.stringContaining('--set mode=calm --set word="${HELM_VALUE_1:?}"')),
  );

  expect((await run("sh", ["-c", command], { cwd: box.cwd, env: box.env })).stderr).toContain("HELM_VALUE_1");
  await mustRun("sh", ["-c", command], { cwd: box.cwd, env: { ...box.env, HELM_VALUE_1: PLANTED } });
  expect(await mustHelm(box, "get values app")).toContain(`word: ${PLANTED}`);
});

/** Serves files by the last part of their URL, which is all that a chart repository or a registry has to do here. */
async function serveSite(box: Sandbox, onTestFinished: (end: () => void) => void): Promise<string> {
  const server = createServer(({ url }, response) => {
    const file = join(box.cwd, "site", basename(url!));
    if (!existsSync(file)) return void response.writeHead(404).end();
    const body = readFileSync(file);
    const type = url!.includes("/manifests/") ? OCI_MANIFEST : "application/octet-stream";
    response
      .writeHead(200, { "content-type": type, "content-length": body.length, "docker-content-digest": digestOf(body) })
      .end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const digestOf = (body: Buffer) => `sha256:${createHash("sha256").update(body).digest("hex")}`;

function publishInRegistry(box: Sandbox, name: string, version: string): void {
  const blob = (mediaType: string, body: Buffer) => {
    box.write(`site/${digestOf(body)}`, body);
    return { mediaType, digest: digestOf(body), size: body.length };
  };
  const config = blob("application/vnd.cncf.helm.config.v1+json", Buffer.from(JSON.stringify({ name, version })));
  const layer = blob(
    "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
    readFileSync(join(box.cwd, `site/${name}-${version}.tgz`)),
  );
  const manifest = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType: OCI_MANIFEST, config, layers: [layer] }));
  blob(OCI_MANIFEST, manifest);
  box.write(`site/${version}`, manifest);
}

test("a chart is fetched as Helm fetches it, and the command names the version that was checked", async ({
  box,
  onTestFinished,
}) => {
  const name = `app-${box.namespace}`;
  for (const [version, size] of [
    ["1.0.0", "small"],
    ["2.0.0", "large"],
  ]) {
    writeChart(box, { size, mode: "calm" }, SMALL);
    await mustHelm(box, `package chart --version ${version} -d site`);
  }
  await mustHelm(box, "repo index site");
  const url = await serveSite(box, onTestFinished);
  await mustHelm(box, `repo add shop ${url}`);
  await deployChart(box, "--version 1.0.0", `shop/${name}`);
  await box.patch(SETTINGS, "hotfix", { data: { size: "large", mode: "loud" } });
  box.write("prod.yaml", "mode: quiet\n");

  const older = await box.check(`--helm ${name} --repo ${url} --version 1.0.0 --release app -f prod.yaml`);
  expect(older.findings).toMatchObject([
    { path: ".data.mode", file: "prod.yaml", line: 1 },
    {
      path: ".data.size",
      file: "prod.yaml",
      lineConfirmed: false,
      message: expect.stringContaining("Set it in a values file"),
    },
  ]);
  publishInRegistry(box, name, "1.0.0");
  const fromRegistry = await box.check(
    `--helm ${url.replace("http", "oci")}/${name} --plain-http --version 1.0.0 --release app`,
  );
  expect(fromRegistry.brief).toEqual(["conflict .data.mode hotfix", "conflict .data.size hotfix"]);
  const entry = { helm: `${url.replace("http", "oci")}/${name}`, version: "1.0.0", plainHttp: true, release: "app" };
  box.write(".fieldwise.yaml", { sources: [entry], exclude: ["chart"] });
  expect((await box.check([])).brief).toEqual(fromRegistry.brief);
  const newest = await box.fieldwise(`check --helm shop/${name} --release app --set mode=loud`);
  expect([newest.code, printedCommand(newest.stdout)]).toEqual([
    0,
    expect.stringContaining(`shop/${name} --version 2.0.0`),
  ]);
  expect(await box.fieldwise(`check --version 3.0.0 --helm shop/${name} --release app`)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Cannot fetch the chart.* matching 3\.0\.0 not found/),
  });
});

test.for([
  ["--helm ./gone --release app", "gone does not exist"],
  ["--helm chart/templates --release app", "contains no Chart.yaml"],
  [`${CHART} -f gone.yaml`, "Cannot read the values file gone.yaml"],
  [`${CHART} --server-side=yes`, "takes true, false or auto"],
  [`${CHART} --set-file a=-`, "cannot read from a pipe"],
  ["--helm chart --release a,b=c", "does not accept"],
  ["chart --set a=b --reuse-values", "leave out --set and --reuse-values"],
])("check %s says: %s", async ([flags, cause], { box }) => {
  writeChart(box, {}, SMALL);
  expect(await box.fieldwise(`check ${flags}`)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test.skipIf(!inject("render")?.helm3)(
  "Helm 3 overwrites what Helm 4 installed, and has no flags for server-side apply",
  async ({ box }) => {
    writeChart(box, { mode: "calm" }, SMALL);
    await deployChart(box);
    await box.patch(SETTINGS, "hotfix", { data: { mode: "loud" } });
    box.env.PATH = [dirname(inject("render")!.helm3!), box.env.PATH].join(delimiter);
    expect((await box.check(`${CHART} --force-conflicts`)).findings).toContainEqual(
      expect.objectContaining({ code: "invalid", message: expect.stringContaining("Helm 3") }),
    );
    const { stdout } = await box.fieldwise(`check ${CHART} --client-side --accept overwrite`);
    expect(stdout).toContain("[overwrite]");
    await mustRun("sh", ["-c", printedCommand(stdout)], { cwd: box.cwd, env: box.env });
    expect((await box.live(SETTINGS)).data.mode).toBe("calm");
  },
);

test("a Helm too old for a server dry run still gives the conflicts, and says what is missing", async ({ box }) => {
  writeChart(box, { mode: "calm" }, SMALL);
  await deployChart(box);
  await box.patch(SETTINGS, "hotfix", { data: { mode: "loud" } });
  const refusal = `echo 'Error: invalid argument "server" for "--dry-run" flag' >&2; exit 1`;
  box.write(
    "old/helm",
    `#!/bin/sh\nif [ "$1" = upgrade ]; then ${refusal}; fi\nexec "${inject("render")!.helm}" "$@"\n`,
  );
  box.env.PATH = [join(box.cwd, "old"), box.env.PATH].join(delimiter);
  const { findings, report } = await box.check(CHART);
  expect(findings.map((found) => lineOf(box, found))).toEqual(["chart/values.yaml:1 mode: calm"]);
  expect(report.unchecked).toMatchObject([{ reason: expect.stringContaining("older than 3.13") }]);
});
