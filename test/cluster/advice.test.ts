import { describe, expect } from "vitest";
import { stringify } from "yaml";
import { renderTest, test } from "../support/fixtures";
import { configMap, deployment, widgets } from "../support/objects";
import { writeFiles } from "../support/process";
import type { Sandbox } from "../support/sandbox";

/** Runs the command at the end of a message, as it stands. */
async function follow(box: Sandbox, message: string) {
  const { code, stderr } = await box.fieldwise(`${/: fieldwise (.*)$/.exec(message)![1]} --yes`);
  expect([code, stderr]).toEqual([0, ""]);
}

describe("a leftover of the live object", () => {
  const fromSecret = deployment({
    container: { env: [{ name: "TOKEN", valueFrom: { secretKeyRef: { name: "a", key: "b" } } }] },
  });
  const probing = (handler: object) => deployment({ container: { livenessProbe: handler } });
  const CASES = {
    "value beside valueFrom": {
      file: fromSecret,
      edit: "set env deployment/web TOKEN=debug",
      name: "value",
      owner: "kubectl-set",
    },
    "a second handler of a probe": {
      file: probing({ httpGet: { port: 80 } }),
      edit: 'patch deployment/web -p {"spec":{"template":{"spec":{"containers":[{"name":"web","livenessProbe":{"httpGet":null,"exec":{"command":["true"]}}}]}}}}',
      name: "exec",
      owner: "kubectl-patch",
    },
  };

  test.for(Object.entries(CASES))(
    "%s is named with its owner, and the advice works",
    async ([, { file, edit, name, owner }], { box }) => {
      await box.apply(file, "ci");
      await box.kubectl(edit);
      const { findings } = await box.check(`${box.write("web.yaml", file)} --field-manager ci --server`);
      expect(findings).toMatchObject([
        { code: "invalid", managers: [owner], message: expect.stringContaining(`${name} is not in the file`) },
      ]);
      await follow(box, findings[0].message);
      await box.kubectl("apply --server-side --field-manager=ci -f web.yaml");
    },
  );

  test("client-side, the advice is a null, and that works", async ({ box }) => {
    await box.kubectl(`apply -f ${box.write("web.yaml", fromSecret)}`);
    await box.kubectl("set env deployment/web TOKEN=debug");
    const { findings } = await box.check("web.yaml --client-side --server");
    expect(findings).toContainEqual(
      expect.objectContaining({ managers: ["kubectl-set"], message: expect.stringContaining("Set it to null") }),
    );
    await box.kubectl("apply -f -", box.read("web.yaml").replace(/( +)valueFrom:/, "$1value: null\n$&"));
  });

  test("is not blamed for a mistake in the file", async ({ box }) => {
    await box.apply(deployment(), "ci");
    await box.kubectl("set resources deployment/web --limits=memory=1Gi");
    box.write("web.yaml", deployment({ container: { imagePullPolicy: "Sometimes" } }));
    expect((await box.check("web.yaml --field-manager ci --server")).findings).toMatchObject([
      { managers: [], message: expect.stringMatching(/Correct it in the file\.$/) },
    ]);
  });
});

renderTest("a CRD from a chart's crds folder is taken over, since no upgrade changes it", async ({ box }) => {
  writeFiles(box.cwd, {
    "app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    "app/crds/widgets.yaml": stringify(widgets(box.namespace, { size: { type: "string" } }).crd),
  });
  expect((await box.helm("install app ./app")).code).toBe(0);
  const [{ path, message }] = (await box.check(box.write("crd.yaml", widgets(box.namespace).crd))).findings;
  expect(message).toMatch(/never upgrades it.*take the field over/);
  expect((await box.fieldwise(`apply crd.yaml --force-field ${path} --yes`)).code).toBe(0);
  await box.kubectl("apply --server-side -f crd.yaml");
});

test("a suggested command reaches the cluster that was checked, from the terminal and the editor", async ({
  box,
  startLsp,
}) => {
  await box.apply(configMap({ a: "1", legacy: "1" }), "old-ci");
  await box.apply(configMap({ a: "1", legacy: "1" }), "ci");
  box.write("other-config", await box.kubectl("config view --raw"));
  await box.kubectl("--kubeconfig other-config config rename-context admin staging");
  await box.kubectl("--kubeconfig other-config config use-context viewer");
  const kubeconfig = `${box.cwd}/other-config`;
  box.write("map.yaml", configMap({ a: "1" }));
  const [{ message }] = (await box.check(`map.yaml --field-manager ci --kubeconfig ${kubeconfig} --context staging`))
    .findings;
  const lsp = await startLsp({ fieldManager: "ci", kubeconfig, context: "staging" });
  await lsp.open("map.yaml", box.read("map.yaml"));
  expect(lsp.diagnostics("map.yaml")[0].message.split("first run: ")[1]).toBe(/first run: (.*)/.exec(message)![1]);
  await follow(box, message);
  expect(await box.owners(configMap({}))).toEqual(["ci"]);
});

test("an ignored warning that fails the run is pointed out", async ({ box }) => {
  await box.apply(deployment(), "ci");
  await box.autoscale(deployment(), 10);
  box.write("web.yaml", stringify(deployment()).replace("replicas: 2", "$& # fieldwise: ignore=overwrite"));
  for (const [format, stream] of [
    ["text", "stdout"],
    ["json", "stderr"],
  ] as const) {
    expect(await box.fieldwise(`check web.yaml --field-manager ci --force-conflicts -o ${format}`)).toMatchObject({
      code: 1,
      [stream]: expect.stringContaining('web.yaml:6:3: the comment "ignore=overwrite" hides a finding here'),
    });
  }
});

describe("stringData over a rotated key", () => {
  const login = (stringData: object) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData });
  const file = login({ user: "shop", password: "first" });
  const rotate = (box: Sandbox, password: string) => box.patch(file, "rotator", { data: { password: btoa(password) } });

  test.for([
    ["--server-side --field-manager=ci", "--field-manager ci"],
    ["--server-side=false", "--client-side"],
  ])("after kubectl apply %s, it warns, and the verdict stays", async ([deploy, flags], { box }) => {
    await box.kubectl(`apply ${deploy} -f ${box.write("login.yaml", file)}`);
    expect((await box.check(`login.yaml ${flags}`)).brief).toEqual([]);
    await rotate(box, "second");
    const warned = { brief: ["secret-overwrite .stringData.password rotator"], verdicts: ["update"] };
    expect(await box.check(`login.yaml ${flags}`)).toMatchObject({ ...warned, code: 0 });
    expect(await box.check(`login.yaml ${flags} --server --strict`)).toMatchObject({ ...warned, code: 1 });
    box.write("login.yaml", login({ user: "shop", password: "second" }));
    expect((await box.check(`login.yaml ${flags}`)).brief).toEqual([]);
  });

  test("against a snapshot it is unknown", async ({ box }) => {
    await box.apply(file, "ci");
    await rotate(box, "second");
    box.write("snapshot.json", (await box.fieldwise(`snapshot ${box.write("login.yaml", file)}`)).stdout);
    expect((await box.check("login.yaml --field-manager ci --snapshot snapshot.json")).brief).toEqual([
      "unknown .stringData.password",
    ]);
  });

  test("Apply asks every time, and the quick fix keeps the rotated value", async ({ box, startLsp }) => {
    await box.apply(login({ user: "old", password: "first" }), "ci");
    const lsp = await startLsp({ fieldManager: "ci" });
    await lsp.open("login.yaml", stringify(file));
    expect((await lsp.commit(await lsp.preview("login.yaml"))).outcome).toBe("done");
    await rotate(box, "second");
    expect(await lsp.preview("login.yaml")).toMatchObject({
      mustAsk: true,
      details: [expect.stringMatching(/Replaces the value of password .*"rotator"/)],
    });
    await expect.poll(() => lsp.brief("login.yaml"), { timeout: 30_000 }).toEqual(["7 secret-overwrite"]);
    const [fix] = await lsp.actions("login.yaml", "password");
    await lsp.applyEdit("login.yaml", fix.edit);
    await box.kubectl("apply --server-side --field-manager=ci -f -", lsp.text("login.yaml"));
    expect((await box.live(file)).data.password).toBe(btoa("second"));
  });
});
