import { join } from "node:path";
import { describe, expect } from "vitest";
import { stringify } from "yaml";
import { test } from "../support/fixtures";
import { configMap, deployment } from "../support/objects";
import { freePort, writeFiles, type Ran } from "../support/process";
import { answer } from "../support/proxy";
import type { Sandbox } from "../support/sandbox";

function expectOneClearMessage({ code, stdout, stderr }: Ran, wanted: number, message: RegExp) {
  const output = stdout + stderr;
  expect(output.match(new RegExp(message, "g")), output).toHaveLength(1);
  expect(output).not.toMatch(/\n\s+at |Unexpected failure/);
  expect(code).toBe(wanted);
}

const SITUATIONS: [string, (box: Sandbox) => Promise<unknown> | unknown, RegExp][] = [
  ["no kubeconfig", (box) => (box.env.KUBECONFIG = join(box.home, "none")), /No kubeconfig found at .* Set KUBECONFIG/],
  [
    "a broken kubeconfig",
    (box) => writeFiles(box.home, { kubeconfig: "users: [{token: planted" }),
    /is not valid YAML\. Run/,
  ],
  [
    "an unknown context",
    (box) => writeFiles(box.home, { kubeconfig: "current-context: gone\ncontexts: [{name: dev}]" }),
    /no context "gone"\. Choose one of: dev/,
  ],
  [
    "an unreachable server",
    async (box) => box.configure({ server: `https://127.0.0.1:${await freePort()}` }),
    /Cannot reach https:.*ECONNREFUSED.*Check that the cluster is running/,
  ],
  [
    "an expired token",
    (box) => box.kubectl("config set-credentials admin --token=expired"),
    /rejected your credentials \(401\)\. Sign in again/,
  ],
  ["no credentials", (box) => box.kubectl("config set-context admin --user="), /does not let you read its API \(403\)/],
];

describe.each(SITUATIONS)("%s", (_name, arrange, message) => {
  test("is said once by each command, and is never green", async ({ box }) => {
    box.write("two.yaml", configMap({}, "a"), configMap({}, "b"));
    await arrange(box);
    for (const command of ["check", "diff", "blame", "snapshot", "apply --yes", "migrate --yes"]) {
      expectOneClearMessage(await box.fieldwise(`${command} two.yaml`), 2, message);
    }
    for (const command of ["extract configmap/a", "scan", "watch configmaps", "migrate --live configmaps --yes"]) {
      expectOneClearMessage(await box.fieldwise(command), 2, message);
    }
    expect((await box.check("two.yaml")).verdicts).toEqual(["unknown", "unknown"]);
    expect(await box.live(configMap({}, "a"))).toBeUndefined();
  });

  test("is one diagnostic in the editor", async ({ box, startLsp }) => {
    await arrange(box);
    const lsp = await startLsp();
    await lsp.open("two.yaml", box.read(box.write("two.yaml", configMap({}, "a"), configMap({}, "b"))));
    const said = lsp.diagnostics("two.yaml").map((one) => `${one.code} ${one.message.replace("\n", " ")}`);
    expect(said).toEqual([expect.stringMatching(new RegExp(`^unknown .*${message.source}`))]);
    expect((await lsp.status("two.yaml")).state).toBe("unknown");
    expect(await lsp.preview("two.yaml")).toMatchObject({ kind: "refused", message: expect.stringMatching(message) });
  });
});

test("403 is unknown, never absent", async ({ box }) => {
  box.configure({ users: ["nobody"] });
  box.write("map.yaml", configMap({}));
  for (const command of ["check", "apply --yes"]) {
    expectOneClearMessage(
      await box.fieldwise(`${command} map.yaml --context nobody`),
      2,
      /You are not allowed to get configmaps in namespace .* Ask for that permission/,
    );
  }
});

test("a read-only user cannot apply, and is told why", async ({ box }) => {
  expectOneClearMessage(
    await box.fieldwise(`apply --yes --context viewer ${box.write("map.yaml", configMap({}))}`),
    2,
    /You are not allowed to patch configmaps/,
  );
});

test("an unknown kind is unknown, names the served version, and stops the other writes", async ({ box }) => {
  box.write("old.yaml", configMap({}), { ...deployment(), apiVersion: "extensions/v1beta1" });
  const message = /does not serve Deployment in extensions\/v1beta1\. It serves Deployment in apps\/v1/;
  expectOneClearMessage(await box.fieldwise("check old.yaml"), 2, message);
  expectOneClearMessage(await box.fieldwise("apply --yes old.yaml"), 2, message);
  expect(await box.live(configMap({}))).toBeUndefined();
});

test("broken YAML is invalid, leaves the other documents working, and stops every write", async ({ box }) => {
  box.write("half.yaml", `${stringify(configMap({}))}---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: [half\n`);
  const { code, report } = await box.check("half.yaml");
  expect(code).toBe(1);
  expect(report.objects).toMatchObject([
    { name: "settings", verdict: "create" },
    {
      apiVersion: null,
      kind: null,
      namespace: null,
      name: null,
      verdict: "invalid",
      findings: [{ code: "invalid", path: "", line: 10 }],
    },
  ]);
  expectOneClearMessage(await box.fieldwise("apply --yes half.yaml"), 1, /Invalid YAML/);
  expect(await box.live(configMap({}))).toBeUndefined();
});

test("input without an object exits 2, names what was skipped, and sends no request", async ({ box, proxy }) => {
  box.write("files/compose.yaml", "services:\n  web: {image: nginx}\n");
  box.write("files/template.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n");
  expectOneClearMessage(await box.fieldwise("check -"), 2, /contains no Kubernetes object\. Pass/);
  const folder = await box.fieldwise("check files");
  expectOneClearMessage(folder, 2, /Skipped files\/compose.yaml: it contains no Kubernetes object/);
  expect(folder.stdout).toContain("Not checked: files/template.yaml. It is a template");
  expect(proxy.seen).toEqual([]);
});

test("mistakes on the command line exit 2 with the remedy", async ({ box }) => {
  box.write("map.yaml", configMap({}));
  for (const [args, message] of [
    ["check missing.yaml", /missing.yaml does not exist/],
    ["apply", /No input was given/],
    ["chekc", /Did you mean check/],
    ["check map.yaml --client-side --force-conflicts", /cannot be used with/],
    ["check map.yaml -o xml", /Allowed choices are text, json/],
    ["lsp --stdio --context viewer", /accepts only the --stdio flag/],
    ["check --helm chart", /needs the name of the release/],
    ["extract gadget/x", /no resource type "gadget"/],
    ["retire configmap/none old --yes", /does not exist in context "admin"/],
  ] as const) {
    expectOneClearMessage(await box.fieldwise(args), 2, message);
  }
  expect(await box.fieldwise("--version")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/),
  });
  expect(await box.fieldwise("--help")).toMatchObject({ code: 0, stdout: expect.stringContaining("Exit codes") });
});

test("a server that never answers, or only fails, ends the command as unknown", async ({ box, proxy }) => {
  box.write(
    "many.yaml",
    ...Array.from({ length: 200 }, (_, i) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: `s${i}` } })),
  );
  proxy.intercept = ({ url }) => url.includes("/secrets/");
  expectOneClearMessage(await box.fieldwise("check many.yaml --request-timeout 1s"), 2, /no answer in 1 s/);
  expect(proxy.seen.filter(({ url }) => url.includes("/secrets/")).length).toBeLessThan(40);
  proxy.intercept = (exchange) => answer(exchange, 503);
  expectOneClearMessage(await box.fieldwise("check many.yaml"), 2, /answered with an error \(injected 503\)/);
  proxy.intercept = ({ response }) => Boolean(response.end("<html>Sign in</html>"));
  expectOneClearMessage(await box.fieldwise("check many.yaml"), 2, /did not answer like a Kubernetes API server/);
});
