import { readFileSync, rmSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { markdownSummary } from "../../../server/src/cli/formats/markdown";
import { recordedOwners } from "../../../server/src/fields/managed-fields";
import { FREE_FORM } from "../../../server/src/fields/merge-type";
import { fillOpaque, OPAQUE } from "../../../server/src/fields/opaque";
import { insertInText } from "../../../server/src/manifest/insertion";
import { COMMON_KEYS, MODES, readConfig } from "../../../server/src/repository/config";
import { jqPointers } from "../../../server/src/sources/gitops/argocd/jq-path";
import { ControlledFinder } from "../../../server/src/sources/gitops/find/controlled";
import { lackingIn, without } from "../../../server/src/sources/gitops/flux/artifact-files";
import { recordNameOf } from "../../../server/src/sources/gitops/flux/helm/release-history";
import { opaqueGeneratorFiles } from "../../../server/src/sources/gitops/flux/kustomize/encryption";
import { substitute } from "../../../server/src/sources/gitops/flux/kustomize/envsubst";
import { editedByFlux, mergedImages } from "../../../server/src/sources/gitops/flux/kustomize/generator";
import { withIgnoredFields } from "../../../server/src/sources/gitops/flux/kustomize/ignore-rules";
import { decodeKustomization } from "../../../server/src/sources/gitops/flux/specs";
import { addressOf } from "../../../server/src/sources/gitops/repository";
import { layersOf } from "../../../server/src/sources/kustomize/kustomization";
import { DECLARABLE } from "../../../server/src/sources/registry";
import { sourceFileOf } from "../../../server/src/sources/source-file";
import { DISK } from "../../../server/src/system/files";
import { kustomization } from "../../controllers/flux";
import { catalogOf } from "../../support/catalog";
import { codeBlocks } from "../../support/docs";
import { MemoryCluster } from "../../support/memory-cluster";
import { temporaryFolder, writeFiles } from "../../support/process";

const root = temporaryFolder();
afterAll(() => rmSync(root, { recursive: true }));
const CIPHER = "ENC[AES256_GCM,data:AAAA,type:str]";
writeFiles(root, {
  ".git/HEAD": "",
  ".sourceignore": "drafts/\n*.test.yaml\n",
  "overlays/prod/kustomization.yaml":
    "secretGenerator: [{name: login, envs: [login.env], files: [key=key.json, plain.txt]}]\n",
  "overlays/prod/login.env": `USER=${CIPHER}\nsops_mac=${CIPHER}\nsops_version=3.9.0\n`,
  "overlays/prod/key.json": JSON.stringify({ data: CIPHER, sops: { mac: CIPHER } }),
  "overlays/prod/plain.txt": "hello",
  "charts/api/Chart.yaml": "name: api\n",
  ...Object.fromEntries(
    [
      "deploy/api.yaml",
      "helmfile.yaml",
      "apps/shop.yaml",
      "manifests/a.yaml",
      "manifests/a.test.yaml",
      "manifests/.sops.yaml",
      "manifests/drafts/b.yaml",
      "clusters/prod/a.yaml",
    ].map((name) => [name, ""]),
  ),
});

test.each([
  "https://github.com/Shop/deploy",
  "https://token@github.com/shop/deploy.git/",
  "git@github.com:shop/deploy.git",
  "ssh://git@github.com/shop/deploy",
  "ssh://git@ssh.github.com:443/shop/deploy.git",
])("%s is one repository", (url) => {
  expect(addressOf(url)).toBe("github.com/shop/deploy");
});

describe(".fieldwise.yaml", () => {
  const read = (text: string) => readConfig(DISK, root, sourceFileOf(`${root}/.fieldwise.yaml`, text));

  test("in the manual is valid, and the schema has the same keys", () => {
    const config = read(codeBlocks("docs/repository.md", "yaml")[0]);
    expect([config.problems, config.declarations.map(({ kind }) => kind)]).toEqual([[], Object.keys(DECLARABLE)]);
    expect([`${root}/test/a/b.yaml`, `${root}/tests/b.yaml`].map(config.isExcluded)).toEqual([true, false]);
    const { properties, definitions } = JSON.parse(readFileSync("schemas/fieldwise.schema.json", "utf8"));
    expect(properties.sources.items.oneOf.map((entry: any) => Object.keys(entry.properties))).toEqual(
      Object.keys(DECLARABLE).map((kind) => [kind, ...(DECLARABLE[kind]!.keys ?? []), ...COMMON_KEYS]),
    );
    expect(definitions.mode.enum).toEqual(MODES);
  });

  test.each([
    ["- a", 1, "must be a map"],
    ["sources: []\nsource: []", 2, '"source" is not a known key'],
    ["exclude: test", 1, "must be a list"],
    ["sources:\n- context: prod", 2, "exactly one of"],
    ["sources:\n- files: manifests\n  flux: clusters/prod", 3, "exactly one of"],
    ["sources:\n- files: manifests\n  release: api", 3, 'no key "release"'],
    ["sources:\n- files: manifests\n  namespace: 7", 3, "must be a non-empty string"],
    ["sources:\n- files: gone", 2, "gone does not exist"],
    ["sources:\n- kustomize: manifests", 2, "contains no kustomization.yaml"],
    ["sources:\n- helm: charts/api", 2, 'Add "release"'],
    ["sources:\n- helm: charts/api\n  release: api\n  values:\n  - gone.yaml", 5, "gone.yaml does not exist"],
    ["sources:\n- files: [\n", 3, ""],
  ])("%j has a problem on line %i", (text, line, message) => {
    const { problems, declarations, file } = read(text);
    expect(problems.map(({ span }) => file.lines.at(span.start).line)).toEqual([line]);
    expect([problems[0].message, declarations]).toEqual([expect.stringContaining(message), []]);
  });
});

describe("Flux", () => {
  const specOf = (spec: any) => decodeKustomization({ spec }).spec;

  test("deploys nothing to a cluster that lacks it, where a write may follow", async () => {
    const owner = kustomization("shop", "flux-system", { path: "./apps" });
    writeFiles(root, { "clusters/dev/all.yaml": JSON.stringify(owner) });
    const search = {
      repository: catalogOf(root).repository,
      declarations: [],
      isExcluded: () => false,
      files: [`${root}/clusters/dev/all.yaml`],
      reader: new MemoryCluster(),
      tools: { paths: {}, env: {} },
    };
    const names = async (more = {}) =>
      (await new ControlledFinder().find({ ...search, ...more })).sources.map(({ name }) => name);
    expect([await names(), await names({ needsController: true })]).toEqual([["flux-system/shop"], []]);
  });

  test("generates a kustomization without what .sourceignore leaves out, which ends the default exclusions", () => {
    const artifact = without(DISK, lackingIn(DISK, catalogOf(root)));
    expect(editedByFlux(artifact, `${root}/manifests`, specOf({})).edit(undefined).resources).toEqual([
      "./.sops.yaml",
      "./a.yaml",
    ]);
  });

  test("merges an image entry by field, and a note says where an older version would not", () => {
    const written = { resources: ["a"], images: [{ name: "web", newName: "mirror/web", digest: "sha256:1" }] };
    const images = [
      { name: "web", newTag: "2" },
      { name: "db", newTag: "3" },
    ];
    const spec = specOf({ images });
    expect(editedByFlux(DISK, root, spec).edit(written).images).toEqual([
      { name: "web", newName: "mirror/web", newTag: "2" },
      spec.images[1],
    ]);
    expect(mergedImages(written, spec)).toEqual(["web"]);
  });

  test("gets opaque stand-ins for encrypted generator files", () => {
    expect(opaqueGeneratorFiles(layersOf(DISK, `${root}/overlays/prod`))).toEqual([
      [`${root}/overlays/prod/login.env`, `USER=${OPAQUE}\n`],
      [`${root}/overlays/prod/key.json`, OPAQUE],
    ]);
  });

  test("keeps an opaque variable opaque in every form", () => {
    const { text } = substitute("${A} ${A:=x} ${A^^} ${A:1:2} ${#A} ${A/e/x}", () => OPAQUE);
    expect(text).toBe(Array(6).fill(OPAQUE).join(" "));
  });

  test("gives an opaque text its live value only where the known parts agree", () => {
    const written = { same: `a-${OPAQUE}-z`, changed: `b-${OPAQUE}-z` };
    expect(fillOpaque(written, { same: "a-1-z", changed: "a-1-z" })).toEqual({
      value: { same: "a-1-z", changed: written.changed },
      pointers: [["same"], ["changed"]],
    });
  });

  test.each([
    ["Update", {}, { replicas: 9 }],
    ["Apply", { kind: "Deploy.*", labelSelector: "tier in (front, back),!legacy" }, {}],
    ["Apply", { labelSelector: "tier!=front" }, { replicas: 2 }],
    ["Apply", { name: "we" }, { replicas: 2 }],
  ])("ignores a field that an %s entry owns, for the target %j", (operation, target, sent) => {
    const metadata = { name: "web", labels: { tier: "front" } };
    const managedFields = [
      { manager: "scaler", operation, apiVersion: "apps/v1", fieldsV1: { "f:spec": { "f:replicas": {} } } },
    ];
    const live = { metadata: { ...metadata, managedFields }, spec: { replicas: 9 } };
    const met: any = { live, owners: recordedOwners(live), schema: { type: FREE_FORM } };
    const manifest = { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { replicas: 2 } };
    expect(
      withIgnoredFields(
        manifest,
        met,
        specOf({ ignore: [{ paths: ["/spec/replicas"], target }] }).ignore,
        "kustomize-controller",
      ).spec,
    ).toEqual(sent);
  });

  test("names a release after its target namespace, and shortens a long name", () => {
    const named = (name: string) =>
      recordNameOf({ metadata: { name, namespace: "flux" }, spec: { targetNamespace: "shop" } });
    expect(named("web")).toEqual({ release: "shop-web", namespace: "shop", recordNamespace: "flux" });
    expect(named("w".repeat(60)).release).toMatch(/^shop-w{35}-[0-9a-f]{12}$/);
  });
});

test.each([
  [".spec.replicas", [["spec", "replicas"]]],
  ['.metadata.annotations."a.b/c"', [["metadata", "annotations", "a.b/c"]]],
  ['.metadata.annotations["a"]', [["metadata", "annotations", "a"]]],
  [
    ".hooks[]?.ca",
    [
      ["hooks", 0, "ca"],
      ["hooks", 1, "ca"],
    ],
  ],
  ['.hooks[] | select(.name != "a") | .ca', [["hooks", 1, "ca"]]],
  ['.hooks[] | select(.name | startswith("a"))', undefined],
  ["..", undefined],
])("the jq path %s", (expression, pointers) => {
  expect(jqPointers(expression, { hooks: [{ name: "a" }, { name: "b" }] })).toEqual(pointers);
});

test.each([
  ["a:\n  b: 1 # kept\nz: 2\n", ["a", "c", "d"], "a:\n  b: 1 # kept\n  c:\n    d: x\nz: 2\n"],
  ["a:\r\n- 1\r\n", ["a", 1], "a:\r\n- 1\r\n- x\r\n"],
  ["a: {b: 1}\n", ["a", "c"], "a: {b: 1, c: x}\n"],
])("a field is copied into %j in its style", (text, pointer, changed) => {
  expect(insertInText(text, "yaml", pointer, "x")).toBe(changed);
});

test("text from a cluster stays text in a pull request", () => {
  const message = "| ![x](https://example.com/x) <img> @everyone\nnext";
  const object: any = {
    kind: "ConfigMap",
    name: "a",
    verdict: "conflict",
    source: "s",
    context: null,
    findings: [{ code: "conflict", severity: "error", message }],
  };
  expect(markdownSummary({ version: 1, objects: [object], unchecked: [] }, 1, "check").at(-3)).toMatch(
    /^\| \*\*conflict\*\* \| ConfigMap\/a \| s \| {2}\| \\\| !\\\[x\\\]\(https:<!-- -->\/\/example.com\/x\) \\<img\\> @<!-- -->everyone.+next \|$/,
  );
});
