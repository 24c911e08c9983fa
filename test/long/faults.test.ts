import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { stringify } from "yaml";
import { startControlPlane } from "../support/control-plane";
import { test } from "../support/fixtures";
import { LspClient } from "../support/lsp-client";
import { configMap, widgets } from "../support/objects";
import { eventually, writeFiles } from "../support/process";
import { kubernetesPrograms } from "../support/programs";
import { answer, type Exchange, type FaultProxy } from "../support/proxy";
import { Sandbox } from "../support/sandbox";

const map = configMap({ level: "info" });
const MAP = stringify(map);
const QUICK = {
  inProcess: {
    timing: { watchSeconds: 2, graceMs: 500, pollMs: 300, firstRetryMs: 50, maxRetryMs: 800 },
    requestTimeoutMs: 2000,
  },
};
const hotfix = (box: Sandbox) => box.patch(map, "oncall", { data: { level: "debug" } });
const shows = (lsp: LspClient, ...codes: string[]) =>
  eventually(() => expect(lsp.diagnostics("map.yaml").map(({ code }) => code)).toEqual(codes));

function watchError({ response }: Exchange, code: number): true {
  response.end(`${JSON.stringify({ type: "ERROR", object: { kind: "Status", code, message: `injected ${code}` } })}\n`);
  return true;
}

const OUTAGES: Record<string, (exchange: Exchange) => unknown> = {
  "dropped connections": ({ response }) => Boolean(response.destroy()),
  "no answer at all": () => true,
  "429": (exchange) => answer(exchange, 429, { "retry-after": "0.05" }),
  "500": (exchange) => answer(exchange, 500),
  "503": (exchange) => answer(exchange, 503),
  "401": (exchange) => answer(exchange, 401),
  "a gateway's 200": ({ response }) => Boolean(response.end('{"error": "login expired"}')),
};

async function watching(box: Sandbox, proxy: FaultProxy, lsp: LspClient) {
  await box.apply(map, "ci");
  await lsp.open("map.yaml", MAP);
  await eventually(() => expect(proxy.objectWatches.length).toBe(1));
  return lsp;
}

test.for(Object.keys(OUTAGES))(
  "%s: the data shows its age, and catches up by itself",
  async (name, { box, proxy, startLsp }) => {
    const lsp = await watching(box, proxy, await startLsp({ fieldManager: "ci" }, QUICK));
    proxy.intercept = OUTAGES[name];
    proxy.dropConnections();
    await hotfix(box);
    await shows(lsp, "unknown");
    expect(lsp.diagnostics("map.yaml")[0].message).toMatch(/as of \d{4}-.* UTC/);
    expect(await lsp.status("map.yaml")).toMatchObject({
      state: "unknown",
      summary: expect.stringContaining("connection lost, last read"),
    });
    proxy.intercept = () => false;
    await shows(lsp, "conflict");
  },
);

test("a brief 403 keeps the findings of a read-only user, who then watches again", async ({ box, proxy, startLsp }) => {
  // The slow retries leave time to look before the last findings are dropped.
  const timing = { ...QUICK.inProcess.timing, maxRetryMs: 30_000 };
  const lsp = await watching(
    box,
    proxy,
    await startLsp({ fieldManager: "ci", context: "viewer" }, { inProcess: { timing } }),
  );
  await hotfix(box);
  await shows(lsp, "conflict");
  // This user has no roles, as nobody has on a server that has just restarted.
  proxy.intercept = ({ request }) => {
    request.headers.authorization = `Bearer ${box.info.tokens.admin}`;
    request.headers["impersonate-user"] = "without-roles";
  };
  proxy.dropConnections();
  await eventually(() => {
    expect(
      lsp
        .diagnostics("map.yaml")
        .map(({ code }) => code)
        .sort(),
    ).toEqual(["conflict", "unknown"]);
    expect(lsp.diagnostics("map.yaml").find(({ code }) => code === "unknown").message).toMatch(
      /as of .*\nYou are not allowed to/,
    );
  });
  proxy.intercept = () => false;
  await box.patch(map, "oncall", { data: map.data });
  await shows(lsp);
  await eventually(() => expect(proxy.objectWatches.length).toBe(1));
});

test("schemas that were forbidden at first are asked for again", async ({ box, proxy, startLsp }) => {
  await box.apply(configMap({ level: "debug" }), "oncall");
  proxy.intercept = ({ url, response }) => url.startsWith("/openapi") && Boolean(response.writeHead(403).end());
  const lsp = await startLsp({ fieldManager: "ci" }, QUICK);
  await lsp.open("map.yaml", MAP);
  await shows(lsp, "unknown");
  proxy.intercept = () => false;
  await shows(lsp, "conflict");
});

test("a silent watch is noticed and replaced", async ({ box, proxy, startLsp }) => {
  const lsp = await watching(box, proxy, await startLsp({ fieldManager: "ci" }, QUICK));
  await eventually(() => {
    expect(proxy.objectWatches.length).toBe(1);
    proxy.silenceWatches();
  });
  await hotfix(box);
  await shows(lsp, "conflict");
  expect(proxy.seen.filter(({ url, isWatch }) => url.includes("/configmaps?") && !isWatch).length).toBeGreaterThan(1);
});

test.for([410, 500])(
  "a watch that ends in error %i leads to a new list, with back-off",
  async (code, { box, proxy, startLsp }) => {
    await box.apply(map, "ci");
    const times: number[] = [];
    proxy.intercept = (exchange) =>
      exchange.isWatch &&
      exchange.url.includes("/configmaps") &&
      times.push(Date.now()) < 7 &&
      watchError(exchange, code);
    const lsp = await startLsp({ fieldManager: "ci" }, QUICK);
    await lsp.open("map.yaml", MAP);
    await hotfix(box);
    await eventually(() => expect(proxy.objectWatches.length).toBe(1));
    await shows(lsp, "conflict");
    // Pauses can only be longer than asked for, so this lower bound holds on any machine.
    expect(times[6] - times[5]).toBeGreaterThanOrEqual(550);
    expect(
      proxy.seen.filter(({ url, isWatch }) => url.includes("/configmaps?") && !isWatch).length,
    ).toBeGreaterThanOrEqual(7);
  },
);

test("a cluster that is down at first is picked up", async ({ box, proxy, startLsp }) => {
  await box.apply(configMap({ level: "debug" }), "oncall");
  proxy.intercept = OUTAGES["dropped connections"];
  const lsp = await startLsp({ fieldManager: "ci" }, QUICK);
  await lsp.open("map.yaml", MAP);
  await shows(lsp, "unknown");
  proxy.intercept = () => false;
  await shows(lsp, "conflict");
});

test("the command line rides out a passing 429 or 503", async ({ box, proxy }) => {
  const faults = [429, 503, 429];
  proxy.intercept = (exchange) =>
    exchange.url.includes("configmaps") && faults.length > 0 && answer(exchange, faults.pop()!, { "retry-after": "1" });
  expect([(await box.check(box.write("map.yaml", map))).verdicts, faults]).toEqual([["create"], []]);
});

test("a restarted server is watched again, also by a user whose rights come from roles", async () => {
  const plane = await startControlPlane(await kubernetesPrograms());
  const box = await Sandbox.create(plane);
  const lsp = await LspClient.start(box, { fieldManager: "ci", context: "viewer" }, QUICK);
  try {
    await box.apply(map, "ci");
    await lsp.open("map.yaml", MAP);
    await Promise.all([plane.restartApiServer(), shows(lsp, "unknown")]);
    await eventually(() => hotfix(box));
    await shows(lsp, "conflict");
  } finally {
    await lsp.stop();
    await plane.stop();
  }
});

describe("a credential program", () => {
  async function signInWith(box: Sandbox, script: string) {
    writeFiles(box.home, {
      "bin/sign-in": `#!/bin/sh\ncd "${box.home}"\n${script}\necho "{\\"status\\": {\\"token\\": \\"$(cat token)\\"}}"\n`,
      token: box.info.tokens.admin,
    });
    await box.kubectl(
      `config set-credentials sso --exec-command=${box.home}/bin/sign-in --exec-api-version=client.authentication.k8s.io/v1beta1`,
    );
    await box.kubectl("config set-context admin --user=sso");
  }

  test("is run again when its token expires", async ({ box, proxy, startLsp }) => {
    await signInWith(box, "");
    const lsp = await watching(box, proxy, await startLsp({ fieldManager: "ci", connect: "always" }, QUICK));
    writeFiles(box.home, { token: box.info.tokens.viewer });
    proxy.intercept = (exchange) =>
      exchange.request.headers.authorization!.includes(box.info.tokens.admin) && answer(exchange, 401);
    proxy.dropConnections();
    await hotfix(box);
    await shows(lsp, "conflict");
  });

  test("that hangs is ended, and tried again later", async ({ box, startLsp }) => {
    await box.apply(configMap({ level: "debug" }), "oncall");
    await signInWith(box, "[ -e works ] || exec sleep 600");
    expect(await box.fieldwise(`check ${box.write("map.yaml", map)} --request-timeout 200ms`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("did not answer in 0.8 s"),
    });
    const lsp = await startLsp(
      { fieldManager: "ci", connect: "always" },
      { inProcess: { ...QUICK.inProcess, requestTimeoutMs: 500 } },
    );
    expect((await lsp.open("map.yaml", MAP)).objects).toMatchObject([{ verdict: "unknown" }]);
    writeFiles(box.home, { works: "" });
    await shows(lsp, "conflict");
  });
});

test("a CRD that appears and then changes is picked up", async ({ box, startLsp }) => {
  const { crd, widget } = widgets(box.namespace, { size: { type: "string" } });
  const lsp = await startLsp({}, QUICK);
  await lsp.open("map.yaml", stringify(widget({ colour: "blue" })));
  await shows(lsp, "unknown");
  await box.api.install(crd);
  await shows(lsp, "invalid");
  await box.api.install(widgets(box.namespace).crd);
  await shows(lsp);
});

test("a changed kubeconfig is picked up, and a late answer from the old context is never shown", async ({
  box,
  proxy,
  startLsp,
}) => {
  await box.apply(configMap({ level: "debug" }), "oncall");
  await box.kubectl("config set-context elsewhere --cluster=local --user=admin --namespace=default");
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  proxy.intercept = ({ url }) => url.includes(`${box.namespace}/configmaps`) && held;
  const lsp = await startLsp({ fieldManager: "ci" });
  const report = lsp.open("map.yaml", MAP);
  await eventually(() => expect(proxy.seen.some(({ url }) => url.includes("/configmaps"))).toBe(true));
  await box.kubectl("config use-context elsewhere");
  await eventually(async () =>
    expect(await lsp.status("map.yaml")).toMatchObject({ context: "elsewhere", summary: "new" }),
  );
  release();
  expect(await report).toMatchObject({ context: "elsewhere", objects: [{ verdict: "create" }] });
  await sleep(500);
  expect(lsp.published.flatMap(({ diagnostics }) => diagnostics).filter(({ code }) => code === "conflict")).toEqual([]);
});

test("schemas are cached on disk, and a damaged cache is harmless", async ({ box, proxy }) => {
  box.write("map.yaml", configMap({ port: 80 }));
  const fetched = async () => {
    proxy.seen.length = 0;
    expect((await box.check("map.yaml")).brief).toEqual(["invalid .data.port"]);
    return proxy.seen.filter(({ url }) => url.includes("hash=")).length;
  };
  expect([await fetched(), await fetched()]).toEqual([1, 0]);
  const folder = join(box.home, ".cache/fieldwise/schemas-2");
  for (const damage of ["", "{}", `${"0".repeat(64)}\n{}`]) {
    for (const name of readdirSync(folder)) writeFileSync(join(folder, name), damage);
    expect(await fetched()).toBe(1);
  }
});

describe("narrow rights", () => {
  const RIGHTS = {
    "get only": { verbs: ["get"] },
    "get and list": { verbs: ["get", "list"] },
    "one named object": { verbs: ["get", "list", "watch"], resourceNames: ["settings"] },
    "one namespace": { verbs: ["get", "list", "watch"] },
  };

  test.for(Object.entries(RIGHTS))(
    "%s: what is allowed is used, and the rest is unknown",
    async ([, rights], { box, startLsp }) => {
      const name = `narrow-${box.namespace}`;
      await box.api.grant(
        { kind: "User", name },
        [{ apiGroups: [""], resources: ["configmaps"], ...rights }],
        box.namespace,
      );
      box.configure({ users: [name] });
      await box.apply(map, "ci");
      const absent = Array.from({ length: 20 }, (_, i) => configMap({}, `absent-${i}`));
      box.write(
        "map.yaml",
        map,
        { apiVersion: "v1", kind: "Secret", metadata: { name: "login" } },
        configMap({}, "x", { namespace: "default" }),
        ...absent,
      );
      const verdicts = [
        "unchanged",
        "unknown",
        "unknown",
        ...absent.map(() => ("resourceNames" in rights ? "unknown" : "create")),
      ];
      expect(await box.check(`map.yaml --field-manager ci --context ${name}`)).toMatchObject({ code: 2, verdicts });

      const lsp = await startLsp({ fieldManager: "ci", context: name }, QUICK);
      expect((await lsp.open("map.yaml", box.read("map.yaml"))).objects.map(({ verdict }: any) => verdict)).toEqual(
        verdicts,
      );
      await hotfix(box);
      await eventually(() => expect(lsp.brief("map.yaml")).toContain("6 conflict"));
      expect(/_Read .*_/.test((await lsp.hover("map.yaml", "level"))!)).toBe(!rights.verbs.includes("watch"));
    },
  );
});
