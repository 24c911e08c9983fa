import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { dig } from "../../../server/src/base/json";
import { objectsOf, readManifest } from "../../../server/src/manifest/manifest-file";
import { candidatesAmong } from "../../../server/src/sources/helm/trace/candidates";
import { steersTemplates } from "../../../server/src/sources/helm/trace/conditions";
import { MarkedTemplates } from "../../../server/src/sources/helm/trace/marked-templates";
import { ROLES, steersOverlay } from "../../../server/src/sources/kustomize/sites";
import { SourceError } from "../../../server/src/sources/program";
import { regionsOf, sourceFileOf } from "../../../server/src/sources/source-file";
import { Prober, rewriteTowards } from "../../../server/src/sources/trace/prober";
import { couldFeed } from "../../../server/src/sources/trace/ranking";
import { sitesIn, type Site } from "../../../server/src/sources/trace/site";
import { configMap, deployment } from "../../support/objects";

const sitesOf = (path: string, values: object, role = { label: "the values" }) =>
  regionsOf(sourceFileOf(path, stringify(values))).flatMap((region) => sitesIn(region, role));
const numbered = (length: number, valueOf: (n: number) => unknown) =>
  Object.fromEntries(Array.from({ length }, (_, n) => [`key${n}`, valueOf(n)]));

/** Traces, all at once, these keys of a ConfigMap whose data `render` makes from the values. */
async function traceAll(values: object, render: (values: any) => object, keys?: string[], template = "") {
  const sites = sitesOf("/values.yaml", values);
  const output = (text: string) => readManifest(JSON.stringify(configMap(render(parse(text)) as any)));
  let renders = 0;
  const prober = new Prober(
    output(stringify(values)),
    async (changed) => (renders++, output(changed.get("/values.yaml")!)),
    { steering: () => steersTemplates([template]) },
  );
  const [object] = prober.objects;
  const trace = (key: string) => {
    const pointer = ["data", ...key.split(".").map((step) => (/^\d/.test(step) ? Number(step) : step))];
    const candidates = sites.filter((site) => site.value === "" || couldFeed(site, dig(object.value, ...pointer)));
    return prober.siteFeeding({ object, pointer }, undefined, () => candidates);
  };
  const traced = keys ?? Object.keys(render(values));
  const found = await Promise.all(traced.map(trace));
  return { found, lines: found.map((one) => one?.site.key), renders: () => renders, trace };
}

describe("30 fields that are traced at once", () => {
  const values = numbered(30, (n) => (n % 2 ? `value-${n}.` : 100 + n));
  const keys = Object.keys(values);

  test("take one render, and none when one is traced again", async () => {
    const { lines, renders, trace } = await traceAll(values, (given) => given);
    await trace("key7");
    expect([lines, renders()]).toEqual([keys, 1]);
  });

  test("take two where the likeliest line is the wrong one", async () => {
    const { lines, renders } = await traceAll(
      numbered(30, (n) => `value-${n % 5}`),
      (given) => given,
    );
    expect([lines, renders()]).toEqual([keys, 2]);
  });

  test("take one although a generated name changes with them", async () => {
    const hash = (given: object) => (stringify(given) === stringify(values) ? "g4hk9t7c2m" : "b5d8f6k2tt");
    const { lines, renders } = await traceAll(values, (given) => ({ ...given, name: `env-${hash(given)}` }), keys);
    expect([lines, renders()]).toEqual([keys, 1]);
  });

  test("are all confirmed but the one whose marker fails the render", async () => {
    const { lines, renders } = await traceAll(values, (given) => {
      if (given.key9 !== values.key9) throw new SourceError("key9 must be one of a few values.");
      return given;
    });
    expect(lines).toEqual(keys.map((key) => (key === "key9" ? undefined : key)));
    expect(renders()).toBeLessThanOrEqual(13);
  });
});

test.each([
  ["the template's line", "web", "replicas: {{ .Values.key17.replicas }}"],
  ["the object's name", "shop-key-17", "replicas: {{ .replicas }}"],
])("of a chart's 30 equal values, the likeliest is told by %s", (_name, name, line) => {
  const sites = sitesOf(
    "/values.yaml",
    numbered(30, () => ({ replicas: 2 })),
  );
  const [object] = objectsOf(readManifest(stringify(deployment({ name }))));
  const [first] = candidatesAmong(sites, { object, pointer: ["spec", "replicas"] }, 7, line);
  expect(first.within?.pointer).toEqual(["key17", "replicas"]);
});

describe("a marker does not lead another astray", () => {
  test("by moving the items of a list", async () => {
    const { lines } = await traceAll(
      { mode: "plain", second: "same", first: "same" },
      ({ mode, first, second }) => ({ mode, list: mode === "plain" ? [first, second] : [second] }),
      ["mode", "list.0"],
    );
    expect(lines).toEqual(["mode", "first"]);
  });

  test("by switching a template to a line with the same value", async () => {
    const { lines } = await traceAll(
      { mode: "plain", unused: "same", used: "same" },
      ({ mode, used, unused }) => ({ mode, flag: mode === "plain" ? used : unused }),
      undefined,
      '{{ if eq .Values.mode "plain" }}',
    );
    expect(lines).toEqual(["mode", "used"]);
  });

  test("by filling in a value that falls back on another", async () => {
    const { lines } = await traceAll({ shared: "1.4", own: "" }, ({ shared, own }) => ({
      version: own || shared,
      suffix: own,
    }));
    expect(lines).toEqual(["shared", "own"]);
  });

  test("by standing in the same string", async () => {
    const values = { tag: "1.4", repository: "shop/web" };
    const { found, renders } = await traceAll(values, ({ repository, tag }) => ({
      repository,
      image: `${repository}:${tag}`,
    }));
    const edited = rewriteTowards(found[1]!, ["data", "image"], "shop/web:1.5");
    expect([parse(edited!), renders()]).toEqual([{ ...values, tag: "1.5" }, 1]);
  });
});

test.each([
  ['{{ if eq .Values.service.type "NodePort" }}', { type: "ClusterIP" }, true],
  ["{{ index .Values.sizes .Values.size }}", { size: "small" }, true],
  ["{{ if .Values.debug }}", { debug: false }, true],
  ["{{ if .Values.replicas }}", { replicas: 2 }, false],
  ["{{ .Values.tag | default .Chart.AppVersion }}", { tag: "" }, false],
  ["type: {{ .Values.type }} {{ if eq .Values.mode 1 }}", { type: "ClusterIP" }, false],
])("with the template %s, %j needs a render of its own: %s", (template, values, steers) => {
  expect(steersTemplates([template])(sitesOf("/values.yaml", values)[0])).toBe(steers);
});

test("in an overlay, a label or image by which targets are chosen needs a render of its own", () => {
  const kustomization = { patches: [{ target: { labelSelector: "tier=web" } }], images: [{ name: "shop/web" }] };
  const outer = sitesOf("/kustomization.yaml", kustomization).map((site): Site =>
    site.key === "name" ? { ...site, key: "image", role: ROLES.imagesEntry } : site,
  );
  const base = sitesOf("/base.yaml", { tier: "web", team: "a", web: { image: "shop/web:1" }, db: { image: "pg:1" } });
  expect([...outer, ...base].filter(steersOverlay(outer)).map(({ value }) => value)).toEqual(["web", "shop/web:1"]);
});

describe("the line marks of 20 templates", () => {
  const templates = Array.from({ length: 20 }, (_, n) =>
    sourceFileOf(
      `/templates/${n}.yaml`,
      `apiVersion: v1\nkind: ConfigMap\n${"\n".repeat(n)}metadata:\n  name: n${n}\n`,
    ),
  );

  async function linesOfNames(renderTexts: (texts: string[]) => string[]) {
    let renders = 0;
    const output = (changed: ReadonlyMap<string, string>) =>
      readManifest(renderTexts(templates.map(({ path, text }) => changed.get(path) ?? text)).join("---\n"));
    const prober = new Prober(output(new Map()), async (changed) => (renders++, output(changed)));
    const marked = new MarkedTemplates(
      prober,
      (object) => templates[prober.objects.indexOf(object)],
      () => false,
    );
    const objects = await Promise.all(prober.objects.map((object) => marked.of(object)));
    return { lines: objects.map((object) => object?.linesAlong(["metadata", "name"]).at(-1)), renders };
  }
  const lines = templates.map((_, n) => n + 4);

  test("take one render, although one holds the checksum of another", async () => {
    const checksum = (text: string) =>
      `  annotations: { checksum: x${createHash("md5").update(text).digest("hex")} }\n`;
    expect(await linesOfNames((texts) => texts.with(0, texts[0] + checksum(texts[1])))).toEqual({ lines, renders: 1 });
  });

  test("are found but for the template that they break", async () => {
    const found = await linesOfNames((texts) => {
      if (texts[5] !== templates[5].text) throw new SourceError("It does not parse.");
      return texts;
    });
    expect(found.lines).toEqual(lines.map((line, n) => (n === 5 ? undefined : line)));
  });

  test("are not taken for those of a template that includes them", async () => {
    const found = await linesOfNames((texts) => texts.with(0, texts[1].replace("n1", "n0")));
    expect(found.lines.slice(0, 2)).toEqual([undefined, 5]);
  });
});
