import { stringify } from "yaml";
import { configMap, deployment } from "../support/objects";
import type { Dice } from "../upgrades/dice";
import { kustomization } from "./flux";

const VARIABLES = {
  HOST: "shop.example.com",
  TAG: "1.20",
  COUNT: "3",
  FLAG: "true",
  EMPTY: "",
  PATHS: "a/b/c.tar.gz",
  WORDS: "Big red\nfox",
};
const NAMES = [...Object.keys(VARIABLES), "UNSET"];
const FORMS = [
  "",
  "",
  "",
  ":=dflt",
  ":-dflt",
  "=dflt",
  ":=${HOST}",
  ":=",
  ":1",
  ":1:3",
  ":20",
  ": -2",
  "/a/X",
  "//a/X",
  "/./",
  "/#a/X",
  "/%gz/X",
  "//\\//-",
  "^",
  "^^",
  ",",
  ",,",
  "#*/",
  "##*/",
  "%.*",
  "%%.*",
  "#shop",
  "%?",
];

function textWithVariables(dice: Dice): string {
  const name = () => dice.pick(NAMES);
  const part = () =>
    dice.weighted(
      [8, `\${${name()}${dice.pick(FORMS)}}`],
      [1, `\${#${name()}}`],
      [1, `$${name()}`],
      [1, `$\${${name()}}`],
      [1, `$$${name()}`],
      [3, dice.pick(["x", "-", " and ", "$", "long text ".repeat(9), "\n", "{}"])],
    );
  return dice.several([1, 1, 2, 3], part).join("");
}

/** A folder of manifests and a Kustomization for it, with any of the features that change what Flux builds. */
export function generateCase(dice: Dice): { files: Record<string, string>; owner: any } {
  const maybe = (share: number, value: object) => (dice.chance(share) ? value : {});
  const yaml = (...objects: object[]) => objects.map((object) => stringify(object, { version: "1.1" })).join("---\n");
  const texts = () =>
    Object.fromEntries(
      dice.several([1, 2, 4], () => textWithVariables(dice)).map((text, index) => [`key${index}`, text]),
    );
  const exempt = () =>
    maybe(0.15, { [dice.pick(["labels", "annotations"])]: { "kustomize.toolkit.fluxcd.io/substitute": "disabled" } });
  const container = {
    env: [{ name: "A", value: textWithVariables(dice) }],
    envFrom: [{ configMapRef: { name: "generated" } }],
  };
  const web = deployment({
    replicas: dice.pick<any>([2, "${COUNT}", "${UNSET:=4}"]),
    container,
    metadata: { ...maybe(0.3, { labels: { team: "own" } }) },
  });
  const role = {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRole",
    metadata: { name: "shop:reader" },
    rules: [],
  };
  const files: Record<string, string> = {
    "app/web.yaml": yaml(web, configMap(texts(), "settings", { ...exempt(), ...maybe(0.3, { namespace: "own" }) })),
    "app/more/role.yml": yaml(role),
    "app/more/unlisted.json": JSON.stringify(configMap({}, "in-json")),
    "app/nested/kustomization.yaml": yaml({ resources: ["listed.yaml"], namePrefix: "nested-" }),
    "app/nested/listed.yaml": yaml(configMap(texts(), "listed")),
    "app/nested/unlisted.yaml": yaml(configMap({}, "unlisted")),
    "shared/common.yaml": yaml(configMap(texts(), "common")),
    "extra/kustomization.yaml": yaml({
      apiVersion: "kustomize.config.k8s.io/v1alpha1",
      kind: "Component",
      resources: ["extra.yaml"],
      commonAnnotations: { extra: "yes" },
    }),
    "extra/extra.yaml": yaml(configMap({ from: "component" }, "extra")),
  };
  const scaled = (replicas: number) => ({
    target: { kind: "Deployment" },
    patch: JSON.stringify([{ op: "replace", path: "/spec/replicas", value: replicas }]),
  });
  if (dice.chance(0.6))
    files[`app/${dice.pick(["kustomization.yaml", "kustomization.yml", "Kustomization"])}`] = yaml({
      resources: ["web.yaml", ...["more/role.yml", "nested", "../shared/common.yaml"].filter(() => dice.chance(0.5))],
      ...maybe(0.4, { namespace: "in-file" }),
      ...maybe(0.3, { namePrefix: "file-" }),
      ...maybe(0.2, { nameSuffix: "-file" }),
      ...maybe(0.3, { patches: [scaled(7)] }),
      ...maybe(0.3, { images: [{ name: "example.com/web", newTag: "from-file" }] }),
      ...maybe(0.4, { configMapGenerator: [{ name: "generated", literals: ["URL=https://${HOST}/"] }] }),
      ...maybe(0.2, { labels: [{ pairs: { tier: "front" }, includeSelectors: dice.chance(0.5) }] }),
    });
  const annotated = {
    patch: yaml({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "any", annotations: { host: "at-${HOST}" } },
    }),
    target: { kind: "Deployment" },
  };
  // Flux 2.8 replaces an entry of the same name, and 2.9 merges it, so each entry here sets the version.
  const image = dice.pick([
    { newTag: "2" },
    { newName: "mirror.example.com/web", newTag: "v${TAG}" },
    { digest: `sha256:${"ab".repeat(32)}` },
  ]);
  const variables = Object.entries(VARIABLES).filter(() => dice.chance(0.85));
  const owner = kustomization("shop", "flux-system", {
    path: "./app",
    ...maybe(0.6, { targetNamespace: "target" }),
    ...maybe(0.3, { namePrefix: "spec-" }),
    ...maybe(0.2, { nameSuffix: "-spec" }),
    ...maybe(0.4, { patches: dice.pick([[scaled(9)], [annotated], [scaled(9), annotated]]) }),
    ...maybe(0.4, { images: [{ name: "example.com/web", ...image }] }),
    ...maybe(
      0.3,
      dice.pick([
        { components: ["../extra"] },
        { components: ["../absent", "../extra"], ignoreMissingComponents: true },
      ]),
    ),
    ...maybe(0.4, {
      commonMetadata: { labels: { team: "common" }, ...maybe(0.5, { annotations: { pager: "${HOST}" } }) },
    }),
    ...maybe(0.8, { postBuild: { substitute: Object.fromEntries(dice.chance(0.1) ? [] : variables) } }),
  });
  return { files, owner };
}
