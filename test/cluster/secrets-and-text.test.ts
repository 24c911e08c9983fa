import { expect } from "vitest";
import { stringify } from "yaml";
import { test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { everyFormat } from "../support/planted";
import { contentsOf, eventually } from "../support/process";

const secret = (content: object) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, ...content });
const VALUES = ["planted-live", "planted-file", "planted-plain", "planted-dropped", "planted-denied", "987654321"];

test("no Secret value or credential reaches any output, hover, diff, snapshot or cache", async ({ box, startLsp }) => {
  await box.kubectl(
    "apply -f -",
    secret({ data: { password: btoa("planted-live") }, stringData: { dropped: "planted-dropped" } }),
  );
  await box.patch(secret({}), "rotator", { data: { password: btoa("planted-live2") } });
  const [apiVersion, metadata] = ["admissionregistration.k8s.io/v1", { name: box.namespace }];
  const matchConstraints = {
    resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["*"], resources: ["secrets"] }],
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": box.namespace } },
  };
  const validations = [
    { expression: "!('denied' in object.data)", messageExpression: "'weak: ' + object.data.denied" },
  ];
  await box.apply(
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata, spec: { matchConstraints, validations } },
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

  const changed = secret({ data: { password: btoa("planted-file") }, stringData: { plain: "planted-plain" } });
  const files = {
    "changed.yaml": stringify(changed),
    "number.yaml": stringify(secret({ stringData: { plain: "planted-plain", pin: 987654321 } })),
    "not-base64.yaml": stringify(secret({ data: { other: "planted-plain!" } })),
    "denied.yaml": stringify(secret({ stringData: { denied: "planted-denied" } })),
    "broken.yaml": `${stringify(changed)}  more: "planted-plain\\q\n  tail: @planted-plain`,
    "misindented.yaml": `${stringify(secret({}))}password: planted-plain\n`,
    "list.json": JSON.stringify({ apiVersion: "v1", kind: "List", items: [configMap({ port: 80 }), changed] }),
    "stream.json": JSON.stringify(configMap({ port: 80 })) + JSON.stringify(changed),
    "pasted.yaml": await box.kubectl("get secret/login -o yaml"),
  };
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  await eventually(async () =>
    expect((await box.fieldwise("check denied.yaml --server")).stdout).toContain("weak: (hidden)"),
  );

  const commands = [
    "check",
    "check --server",
    "check --client-side --server -o sarif",
    "plan",
    "plan -o json --context viewer",
    "diff",
    "diff --context viewer",
    "blame",
    "snapshot",
    "apply --force-conflicts",
    "migrate",
  ];
  const outputs: string[] = [];
  const record = async (args: string) => {
    const { stdout, stderr } = await box.fieldwise(args);
    // A command that stopped before it read its input could not leak anything.
    expect(stdout + stderr, args).toMatch(/login|Secret|broken\.yaml/);
    outputs.push(stdout, stderr);
  };
  for (const command of commands) await Promise.all([record(`${command} .`), record(`${command} changed.yaml`)]);
  outputs.push(
    await everyFormat(box, "plan --force-conflicts ."),
    await everyFormat(box, "plan --client-side changed.yaml"),
  );
  for (const args of [
    "blame secret/login",
    "extract secret/login --field-manager rotator",
    "retire secret/login rotator",
    "release secret/login --client-side --field .data.password",
  ])
    await record(args);

  const lsp = await startLsp({ fieldManager: "ci" });
  for (const [name, text] of Object.entries(files)) {
    await lsp.open(name, text);
    for (const word of ["password", "plain", "last-applied", "data", "annotations"].filter((key) => text.includes(key)))
      await Promise.all([lsp.hover(name, word), lsp.actions(name, word)]);
    await Promise.all([
      lsp.preview(name, { verb: "diff" }),
      lsp.preview(name, { verb: "apply" }),
      lsp.hints(name),
      lsp.request("fieldwise/managers", { uri: lsp.uri(name) }),
    ]);
    await lsp.request("fieldwise/confirm", { uri: lsp.uri(name) });
  }
  const [{ object }] = await lsp.request("fieldwise/objects", { uri: lsp.uri("changed.yaml") });
  expect((await lsp.request("fieldwise/liveDocument", { object, from: lsp.uri("changed.yaml") })).text).toContain(
    "password: (hidden)",
  );

  const everything = [...outputs, lsp.transcript, JSON.stringify(contentsOf(`${box.home}/.cache`))].join("\n");
  expect(everything).toContain(".data.password");
  const planted = [...VALUES, ...VALUES.map((value) => btoa(value).slice(0, 12)), ...Object.values(box.info.tokens)];
  expect(
    planted
      .filter((value) => everything.includes(value))
      .map((value) => everything.slice(everything.indexOf(value) - 200, everything.indexOf(value) + 40)),
  ).toEqual([]);
});

test("the hover on stringData names the owner that it bypasses", async ({ box, startLsp }) => {
  await box.apply(secret({ data: { password: btoa("old") } }), "rotator");
  const lsp = await startLsp({ fieldManager: "ci" });
  await lsp.open("secret.yaml", stringify(secret({ stringData: { password: "new" } })));
  expect(await lsp.hover("secret.yaml", "password")).toContain("where `rotator` owns it");
});

test("hostile manager names and values stay text", async ({ box, startLsp }) => {
  const manager = "[click](command:evil) `x` <img src=x> $(zap) ##[error]";
  const value = "\x1b[2J\x9b31m\n::error::forged\u202e\r# [a](https://example.com)";
  await box.apply(configMap({}), manager);
  await box.patch(configMap({}), manager, { data: { level: value } });
  box.write("map.yaml", configMap({ level: "\x1b]0;title\x07" }));
  for (const args of [
    "check map.yaml",
    "check map.yaml -o json",
    "check map.yaml -o github",
    "plan map.yaml",
    "plan map.yaml -o github",
    "diff map.yaml",
    "blame cm/settings",
    "apply map.yaml --force-conflicts",
  ]) {
    const { stdout, stderr } = await box.fieldwise(args);
    expect(stdout).toContain("click");
    // eslint-disable-next-line no-control-regex -- none of these may get through
    expect(stdout + stderr, args).not.toMatch(/[\x1b\x9b\x07\r\u202e]|^\s*::error::forged/m);
    if (!args.includes("json")) expect(stdout, args).not.toContain("##[error]");
  }
  expect((await box.fieldwise("check map.yaml -o github")).stdout.match(/^::/gm)).toHaveLength(1);

  const lsp = await startLsp({ fieldManager: "ci" });
  await lsp.open("map.yaml", box.read("map.yaml"));
  const hover = (await lsp.hover("map.yaml", "level"))!;
  expect(hover).toContain("click");
  const outsideCode = hover.replace(/(`+).*?(?<!`)\1(?!`)/g, "");
  expect(outsideCode).not.toMatch(/click|img|example|forged/);
  const { title, tooltip } = (await lsp.lenses("map.yaml")).at(-1);
  expect(tooltip).toContain("zap");
  expect(title + tooltip).not.toContain("$(");
  const { after } = await lsp.preview("map.yaml", { verb: "diff" });
  const namingManager: string[] = after.split("\n").filter((line: string) => line.includes("click"));
  expect(new Set(namingManager.map((line) => line.slice(0, 2)))).toEqual(new Set(["# "]));
  await lsp.applyEdit(
    "map.yaml",
    (await lsp.actions("map.yaml", "level")).find(({ title }) => title.startsWith("Use the live")).edit,
  );
  const read = await box.kubectl("create --dry-run=client -o json -f -", lsp.text("map.yaml"));
  expect(JSON.parse(read).data.level).toBe(value);
});
