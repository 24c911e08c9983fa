import { describe, expect } from "vitest";
import { test } from "../support/fixtures";
import { autoscaler, configMap, deployment, IMAGE, widgets } from "../support/objects";
import { eventually } from "../support/process";
import { exampleText, playStory } from "../support/story";

test("the story: the report holds the contract's keys, and a check sends only reads", async ({ box, proxy }) => {
  await playStory(box);
  const { code, report } = await box.check(box.write("web.yaml", exampleText().replace("  namespace: shop\n", "")));
  expect(code).toBe(1);
  expect(report).toMatchObject({
    version: 1,
    objects: [
      {
        apiVersion: "apps/v1",
        kind: "Deployment",
        namespace: box.namespace,
        name: "web",
        manager: "ci",
        verdict: "conflict",
        findings: [
          {
            code: "conflict",
            path: ".spec.replicas",
            managers: ["kube-controller-manager"],
            file: "web.yaml",
            line: 7,
            column: 3,
          },
        ],
      },
    ],
  });
  expect(new Set(proxy.seen.map(({ method }) => method))).toEqual(new Set(["GET"]));
  const { stdout } = await box.fieldwise("check -f -", { input: box.read("web.yaml") });
  expect(stdout).toContain("   7 |   replicas: 2\n     |   ^^^^^^^^^^^\n");
  expect(stdout).not.toContain("\x1b");
});

test("client-side apply really scales 10 back to 2, as the overwrite says", async ({ box }) => {
  await box.kubectl(`apply -f ${box.write("web.yaml", deployment())}`);
  await box.autoscale(deployment(), 10);
  const { code, findings } = await box.check("web.yaml --client-side");
  expect([code, findings]).toMatchObject([
    1,
    [{ code: "overwrite", message: expect.stringContaining("changes from 10 to 2 with no error") }],
  ]);
  expect((await box.check("web.yaml --client-side --server")).brief).toEqual([
    "overwrite .spec.replicas kube-controller-manager",
  ]);
  await box.kubectl("apply -f web.yaml");
  expect((await box.live(deployment())).spec.replicas).toBe(2);
});

test("a forced apply says who writes the field back", async ({ box }) => {
  await box.apply(deployment(), "ci");
  await box.autoscale(deployment(), 10);
  await box.kubectl("set image deployment/web web=hotfix");
  const { findings } = await box.check(`${box.write("web.yaml", deployment())} --field-manager ci --force-conflicts`);
  expect(findings).toMatchObject([
    { code: "overwrite", message: expect.stringContaining('"kube-controller-manager" will write it back') },
    { code: "overwrite", message: expect.stringContaining('"kubectl-set" will not write it back') },
  ]);
});

test("migration warns of exactly what a real kubectl apply --server-side then deletes", async ({ box }) => {
  await box.kubectl(
    "apply -f -",
    deployment({ replicas: 5, container: { args: ["--old"] }, metadata: { annotations: { note: "a" } } }),
  );
  box.write("web.yaml", deployment({ replicas: null }));
  const { code, findings } = await box.check("web.yaml");
  expect(findings.map(({ code, path }) => `${code} ${path}`).sort()).toEqual([
    "migration .metadata.annotations.note",
    "migration .spec.replicas",
    `migration ${IMAGE.replace("image", "args")}`,
  ]);
  expect([code, (await box.check("web.yaml --strict")).code]).toEqual([0, 1]);
  await box.kubectl("apply --server-side -f web.yaml");
  const { spec, metadata } = await box.live(deployment());
  expect([spec.replicas, spec.template.spec.containers[0].args, metadata.annotations.note]).toEqual([
    1,
    undefined,
    undefined,
  ]);
});

describe("autoscaled", () => {
  test("needs no right to list autoscalers", async ({ box }) => {
    const name = `reader-${box.namespace}`;
    await box.apply(deployment(), "ci");
    await box.apply(autoscaler(), "ci");
    await box.api.grant(
      { kind: "User", name },
      [{ apiGroups: ["apps"], resources: ["deployments"], verbs: ["get"] }],
      box.namespace,
    );
    box.configure({ users: [name] });
    const args = `${box.write("web.yaml", deployment())} --field-manager ci`;
    expect((await box.check(args)).brief).toEqual(["autoscaled .spec.replicas"]);
    expect(await box.check(`${args} --context ${name}`)).toMatchObject({ code: 0, brief: [], verdicts: ["unchanged"] });
  });

  test("knows a KEDA ScaledObject, and an autoscaler in the same input", async ({ box }) => {
    const { crd } = widgets("unused");
    const names = { kind: "ScaledObject", plural: "scaledobjects" };
    const versions = [
      {
        name: "v1alpha1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ];
    await box.api.install({
      ...crd,
      metadata: { name: "scaledobjects.keda.sh" },
      spec: { ...crd.spec, group: "keda.sh", names, versions },
    });
    await box.apply(
      {
        apiVersion: "keda.sh/v1alpha1",
        kind: names.kind,
        metadata: { name: "queue" },
        spec: { scaleTargetRef: { name: "worker" } },
      },
      "ci",
    );
    const { findings } = await box.check(
      box.write("all.yaml", deployment({ name: "worker" }), deployment({ name: "fixed" }), deployment(), autoscaler()),
    );
    expect(findings.map(({ message }) => /but (\S+) scales/.exec(message)![1])).toEqual([
      "ScaledObject/queue",
      "HorizontalPodAutoscaler/web",
    ]);
  });
});

describe("inputs that depend on each other", () => {
  test("a Namespace and a CRD count for the objects after them", async ({ box }) => {
    const { crd, widget } = widgets(box.namespace);
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: `${box.namespace}-new` } };
    const inside = configMap({}, "settings", { namespace: namespace.metadata.name });
    box.write(
      "all.yaml",
      inside,
      widget({}),
      namespace,
      crd,
      inside,
      widget({ size: "s" }),
      widget({ sise: "s" }, "typo"),
    );
    for (const flags of ["", " --server"]) {
      expect((await box.check(`all.yaml${flags}`)).verdicts).toEqual([
        "invalid",
        "unknown",
        "create",
        "create",
        "create",
        "create",
        "invalid",
      ]);
    }
  });

  test("the same object twice is two applies, and the second removes what only the first had", async ({ box }) => {
    box.write("twice.yaml", configMap({ a: "1", b: "2" }), configMap({ a: "1" }));
    expect(await box.check("twice.yaml")).toMatchObject({ verdicts: ["create", "update"], brief: ["removal .data.b"] });
    expect((await box.fieldwise("apply --yes twice.yaml")).code).toBe(0);
    expect((await box.live(configMap({}))).data).toEqual({ a: "1" });
  });
});

describe("--server", () => {
  test("puts validation, an immutable field and a warning on their lines, past an injected sidecar", async ({
    box,
  }) => {
    await box.apply(deployment(), "ci");
    await box.kubectl([
      "patch",
      "deployment/web",
      "--type=json",
      '-p=[{"op":"add","path":"/spec/template/spec/containers/0","value":{"name":"proxy","image":"proxy"}}]',
    ]);
    const lineOf = ({ line }: any) => box.read("web.yaml").split("\n")[line - 1].trim();
    const broken = deployment({ container: { imagePullPolicy: "Sometimes" } });
    broken.spec.selector.matchLabels.app = broken.spec.template.metadata.labels.app = "other";
    box.write("web.yaml", broken);
    for (const flag of ["--context=viewer", "--server"]) {
      const refused = await box.check(`web.yaml --field-manager ci ${flag}`);
      expect([refused.code, ...refused.findings.map(lineOf)]).toEqual([1, "app: other", "imagePullPolicy: Sometimes"]);
    }

    const deprecated = deployment();
    deprecated.spec.template.spec.nodeSelector = { "beta.kubernetes.io/os": "linux" };
    const warned = await box.check(`${box.write("web.yaml", deprecated)} --field-manager ci --server`);
    expect([warned.code, warned.findings[0].code, lineOf(warned.findings[0])]).toEqual([
      0,
      "server-warning",
      "beta.kubernetes.io/os: linux",
    ]);
  });

  test("reports a denial by admission as invalid, not as a lack of rights", async ({ box }) => {
    const [apiVersion, metadata] = ["admissionregistration.k8s.io/v1", { name: box.namespace }];
    const resourceRules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["*"], resources: ["configmaps"] }];
    const validations = [{ expression: "false", message: "frozen for the holidays", reason: "Forbidden" }];
    const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": box.namespace } };
    await box.apply(
      {
        apiVersion,
        kind: "ValidatingAdmissionPolicy",
        metadata,
        spec: { matchConstraints: { resourceRules, namespaceSelector }, validations },
      },
      "tests",
    );
    await box.apply(
      {
        apiVersion,
        kind: "ValidatingAdmissionPolicyBinding",
        metadata,
        spec: { policyName: box.namespace, validationActions: ["Deny"] },
      },
      "tests",
    );
    box.write("map.yaml", configMap({}));
    await eventually(async () => {
      expect(await box.check("map.yaml --server")).toMatchObject({
        code: 1,
        findings: [{ code: "invalid", message: expect.stringContaining("frozen for the holidays") }],
      });
    });
  });

  test("wins where it disagrees, and the output says so", async ({ box, proxy }) => {
    await box.apply(deployment(), "ci");
    proxy.intercept = async ({ method }) => void (method === "PATCH" && (await box.autoscale(deployment(), 10)));
    const { code, stdout } = await box.fieldwise(
      `check ${box.write("web.yaml", deployment())} --field-manager ci --server`,
    );
    expect(code).toBe(1);
    expect(stdout).toContain("web.yaml:6:3: error [conflict]");
    expect(stdout).toContain(
      "the server's dry run disagrees with the local prediction (unchanged) and takes precedence: conflict",
    );
  });

  test("is unknown for a user who may not dry-run", async ({ box }) => {
    expect(await box.check(`${box.write("map.yaml", configMap({}))} --server --context viewer`)).toMatchObject({
      code: 2,
      verdicts: ["unknown"],
    });
  });
});

test("a flag wins over the comment, and a differing namespace is an error", async ({ box }) => {
  box.write("map.yaml", `# fieldwise: manager=ci namespace=default\n${JSON.stringify(configMap({}))}`);
  expect((await box.check("map.yaml")).report.objects).toMatchObject([{ manager: "ci", namespace: "default" }]);
  expect((await box.check(`map.yaml --field-manager x -n ${box.namespace}`)).report.objects).toMatchObject([
    { manager: "x", namespace: box.namespace },
  ]);
  box.write("both.yaml", configMap({}, "a", { namespace: "default" }), {
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { name: "x", namespace: "default" },
  });
  expect((await box.check("both.yaml -n other")).report.objects).toMatchObject([
    { verdict: "invalid" },
    { verdict: "create", namespace: null },
  ]);
});

test("integers beyond 2^53 are compared exactly", async ({ box }) => {
  const { crd, widget } = widgets(box.namespace, { big: { type: "integer" } });
  await box.api.install(crd);
  const text = (digits: string) => JSON.stringify(widget({ big: 0 })).replace(":0", `:${digits}`);
  expect(
    (await box.fieldwise(`apply --yes --field-manager first ${box.write("w.json", text("9007199254740993"))}`)).code,
  ).toBe(0);
  expect(await box.check("w.json")).toMatchObject({ code: 0, brief: [] });
  expect((await box.check(box.write("w.json", text("9007199254740992")))).brief).toEqual(["conflict .spec.big first"]);
});

test("a pasted kubectl get -o yaml checks, or says what to remove", async ({ box }) => {
  await box.apply(deployment(), "ci");
  box.write("live.yaml", await box.kubectl("get deployments -o yaml"));
  expect(await box.check("live.yaml --field-manager ci")).toMatchObject({ code: 0, brief: [] });
  await box.autoscale(deployment(), 2);
  await box.patch(deployment(), "controller", { status: { replicas: 1 } }, "status");
  expect((await box.check("live.yaml")).findings).toMatchObject([
    { code: "invalid", path: ".metadata.resourceVersion" },
  ]);
  box.write("live.yaml", await box.kubectl("get deployment/web -o yaml --show-managed-fields"));
  expect((await box.check("live.yaml")).findings).toMatchObject([{ code: "invalid", path: ".metadata.managedFields" }]);
});

test("1,000 objects take a handful of requests, and Secrets are never listed", async ({ box, proxy }) => {
  const objects = Array.from({ length: 1000 }, (_, i) => configMap({ n: "1" }, `map-${i}`));
  await Promise.all(objects.slice(1).map((object) => box.apply(object, "kubectl")));
  const secrets = Array.from({ length: 5 }, (_, i) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: `s${i}` },
  }));
  const { verdicts } = await box.check(box.write("all.yaml", ...objects, ...secrets));
  expect(verdicts).toEqual(["create", ...Array(999).fill("unchanged"), ...Array(5).fill("create")]);
  expect(proxy.seen.length).toBeLessThan(16);
  expect(proxy.seen.filter(({ url }) => url.includes("/secrets?"))).toEqual([]);
});
