import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { Lines } from "../../../server/src/manifest/lines";
import { readManifest } from "../../../server/src/manifest/manifest-file";
import { SourceError } from "../../../server/src/sources/program";
import { regionsOf } from "../../../server/src/sources/source-file";
import { placeOfConfirmedSite, Prober, rewriteTowards } from "../../../server/src/sources/trace/prober";
import { couldFeed, differsFrom, namesKey, ranked } from "../../../server/src/sources/trace/ranking";
import { counterpart, sitesIn } from "../../../server/src/sources/trace/site";
import { configMap, deployment } from "../../support/objects";

const VALUES = `# The shop.
unused: 2
replicas: 2
image:
  repository: shop/web
  tag: "1.4"
region: eu
password: hunter2
pod:
  args:
    - --port=80
    - --quiet
`;
const CONTAINER = ["spec", "template", "spec", "containers", 0];
const IMAGE = [...CONTAINER, "image"];
const REPLICAS = ["spec", "replicas"];

/** Stands for a chart: a Deployment, a ConfigMap and a Secret from one file of values. */
function render({ replicas, image, region, password, pod }: any): object[] {
  const container = { ...pod, env: [{ name: "REGION", value: region }] };
  return [
    deployment({ replicas: replicas ?? null, image: `${image.repository}:${image.tag}`, container }),
    configMap({ region }),
    { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, data: { password: btoa(password) } },
  ];
}

function tracerOf(renderValues = render, rules?: ConstructorParameters<typeof Prober>[2]) {
  const file = { path: "/chart/values.yaml", text: VALUES, lines: new Lines(VALUES) };
  const output = (text: string) =>
    readManifest(
      renderValues(parse(text))
        .map((object) => `---\n${JSON.stringify(object)}\n`)
        .join(""),
    );
  const trials: string[] = [];
  const prober = new Prober(
    output(VALUES),
    async (changed) => {
      trials.push(changed.get(file.path)!);
      return output(changed.get(file.path)!);
    },
    rules,
  );
  const sites = regionsOf(file).flatMap((region) => sitesIn(region, { label: "the values" }));
  return {
    prober,
    file,
    sites,
    trials,
    site: (key: string) => sites.find((site) => site.key === key)!,
    inDeployment: (pointer: (string | number)[]) => ({ object: prober.objects[0], pointer }),
  };
}

const textAt = ({ span }: { span: { start: number; end: number } }) => VALUES.slice(span.start, span.end);
const spelled = (fields: any[]) => fields.map(({ object, pointer }) => `${object.kind} ${pointer.slice(-2).join(".")}`);

describe("a site", () => {
  test("stands for each value of a file", () => {
    expect(tracerOf().sites.map(textAt)).toEqual([
      "unused: 2",
      "replicas: 2",
      "repository: shop/web",
      'tag: "1.4"',
      "region: eu",
      "password: hunter2",
      "--port=80",
      "--quiet",
    ]);
  });

  test("in a later document rewrites only its own value, and takes an emptied parent along", () => {
    const text = "a: 1\n---\n# kept\na: 1\nb:\n  c: 2\n";
    const [, second] = regionsOf({ path: "/two.yaml", text, lines: new Lines(text) });
    const [a, c] = sitesIn(second, { label: "the patch" });
    expect(a.rewrite(5)).toBe("a: 1\n---\n# kept\na: 5\nb:\n  c: 2\n");
    expect(c.rewrite(undefined)).toBe("a: 1\n---\n# kept\na: 1\n");
  });

  test("could feed a value that holds it, also in base64", () => {
    const { site } = tracerOf();
    expect([couldFeed(site("tag"), "shop/web:1.4"), couldFeed(site("tag"), "shop/web:2")]).toEqual([true, false]);
    expect(couldFeed(site("password"), btoa("hunter2"))).toBe(true);
  });

  test("that supplies a part of a value is rewritten only if the rest fits", async () => {
    const { prober, site, inDeployment } = tracerOf();
    const tag = (await prober.siteFeeding(inDeployment(IMAGE), undefined, () => [site("tag")]))!;
    expect(rewriteTowards(tag, IMAGE, "shop/web:1.5")).toBe(VALUES.replace("1.4", "1.5"));
    expect(rewriteTowards(tag, IMAGE, "mirror/web:1.5")).toBeUndefined();
  });

  test.each([
    ["shop/web:1.5", "tag"],
    ["mirror/web:1.4", "repository"],
    ["mirror/web:1.5", "repository"],
  ])("for the live value %s is the one at which an edit helps, or else the first: %s", async (live, key) => {
    const { prober, site, inDeployment } = tracerOf();
    const confirmed = await prober.siteFeeding(inDeployment(IMAGE), live, () => [site("repository"), site("tag")]);
    expect(confirmed?.site.key).toBe(key);
  });

  test("has its counterpart in a list by name, not by position", () => {
    const rendered = { env: [{ name: "A" }, { name: "B", value: "1" }] };
    expect(counterpart({ env: [{ name: "B", value: "0" }] }, rendered, ["env", 1, "value"])).toEqual([
      "env",
      0,
      "value",
    ]);
    expect(counterpart({ env: [{ name: "A" }] }, rendered, ["env", 1, "value"])).toEqual(["env"]);
  });
});

describe("a probe", () => {
  test.each([
    ["replicas", ["Deployment spec.replicas"]],
    ["tag", ["Deployment 0.image"]],
    ["region", ["Deployment 0.value", "ConfigMap data.region"]],
    ["password", ["Secret data.password"]],
    ["unused", []],
  ])("of %s finds what it feeds, with one render however often it is asked", async (key, fields) => {
    const { prober, site, trials } = tracerOf();
    await prober.probes.fedBy(site(key));
    expect([spelled(await prober.probes.fedBy(site(key))), trials.length]).toEqual([fields, 1]);
  });

  test("does not count a field that merely changes too, such as a checksum", async () => {
    const { prober, site } = tracerOf(({ region }) => [configMap({ region, length: String(region.length) })]);
    expect(spelled(await prober.probes.fedBy(site("region")))).toEqual(["ConfigMap data.region"]);
  });

  test("follows objects that change their order", async () => {
    const { prober, site } = tracerOf((values) => (values.replicas > 2 ? render(values).reverse() : render(values)));
    expect(spelled(await prober.probes.fedBy(site("replicas")))).toEqual(["Deployment spec.replicas"]);
  });

  test("confirms nothing if the render fails or gives other objects, but a bug is not swallowed", async () => {
    const fedWhen = (probed: (values: any) => object[]) => {
      const { prober, site } = tracerOf((values) => (values.replicas === 2 ? render(values) : probed(values)));
      return prober.probes.fedBy(site("replicas"));
    };
    const failWith = (error: Error) => () => {
      throw error;
    };
    expect(await fedWhen(failWith(new SourceError("Too many replicas.")))).toEqual([]);
    expect(await fedWhen((values) => render(values).slice(0, 1))).toEqual([]);
    await expect(fedWhen(failWith(new TypeError("A bug.")))).rejects.toThrow("A bug.");
  });
});

describe("the line that sets a field", () => {
  async function lineFor(pointer: (string | number)[], live: any) {
    const { prober, sites, inDeployment } = tracerOf();
    const found = await prober.siteFeeding(inDeployment(pointer), live, () => ranked(sites, differsFrom(live)));
    return found && textAt(placeOfConfirmedSite(found, pointer));
  }

  test.each([
    ["is not an earlier one with the same value", REPLICAS, 10, "replicas: 2"],
    ["is the tag, if that differs from the live image", IMAGE, "shop/web:1.5", 'tag: "1.4"'],
    ["is the repository, if that does", IMAGE, "mirror/web:1.4", "repository: shop/web"],
    ["is the key of a list that conflicts as a whole", [...CONTAINER, "args"], ["--port=80", "--loud"], "args"],
    ["is not guessed where no value feeds it", [...CONTAINER, "name"], "other", undefined],
  ])("%s", async (_name, pointer, live, line) => {
    expect(await lineFor(pointer, live)).toBe(line);
  });

  test("is probed first if it has the field's name", async () => {
    const { prober, sites, trials, inDeployment } = tracerOf();
    const found = await prober.siteFeeding(inDeployment(REPLICAS), 10, (leaf) => ranked(sites, namesKey(leaf)));
    expect([textAt(found!.site), trials.length]).toEqual(["replicas: 2", 1]);
  });

  test("is given up after eight candidates", async () => {
    const { prober, site, trials, inDeployment } = tracerOf();
    const candidates = [...Array.from({ length: 20 }, () => ({ ...site("unused") })), site("replicas")];
    expect([await prober.siteFeeding(inDeployment(REPLICAS), 10, () => candidates), trials.length]).toEqual([
      undefined,
      8,
    ]);
  });
});

test.each([
  ["1.4", ["Deployment 0.image"]],
  ["args", ["Deployment 0.args"]],
  ["The shop", []],
])("the cursor on %s leads to %j", async (word, fields) => {
  const { prober, sites, file } = tracerOf();
  expect(spelled(await prober.fieldsAt(sites, file.path, VALUES.indexOf(word)))).toEqual(fields);
});

describe("an edit", () => {
  test.each([
    [10, VALUES.replace("replicas: 2", "replicas: 10")],
    [undefined, VALUES.replace("replicas: 2\n", "")],
  ])("to %s is the first attempt whose render has that effect", async (value, after) => {
    const { prober, file, site, inDeployment } = tracerOf();
    const attempts = ["unused", "replicas"].map((key) => [file, site(key).rewrite(value)] as const);
    const edit = await prober.verifiedEdit(inDeployment(REPLICAS), value, attempts);
    expect(edit).toEqual({ file: file.path, before: VALUES, after });
  });

  test("is not offered if it also changes another object, unless that field differs in every render", async () => {
    const editRegion = ({ prober, file, site, inDeployment }: ReturnType<typeof tracerOf>) =>
      prober.verifiedEdit(inDeployment([...CONTAINER, "env", 0, "value"]), "us", [
        [file, site("region").rewrite("us")],
      ]);
    expect(await editRegion(tracerOf())).toEqual({ whyNot: "the same line also sets region of ConfigMap/settings." });
    expect(
      await editRegion(tracerOf(render, { isUnstable: ({ object }) => object.kind === "ConfigMap" })),
    ).toMatchObject({
      after: VALUES.replace("region: eu", "region: us"),
    });
  });

  test.each([
    ["a checksum", (region: string) => ({ "checksum/config": `of-${region}` }), true],
    ["a hash under any name", (region: string) => ({ config: Buffer.from(region.repeat(8)).toString("hex") }), true],
    ["the value itself", (region: string) => ({ region }), false],
  ])(
    "that also changes an annotation which holds %s is offered only if that is a hash",
    async (_name, annotate, isOffered) => {
      const { prober, file, site } = tracerOf(({ region }) => [
        configMap({ region }),
        { ...deployment(), metadata: { name: "web", annotations: annotate(region) } },
      ]);
      const field = { object: prober.objects[0], pointer: ["data", "region"] };
      expect("after" in (await prober.verifiedEdit(field, "us", [[file, site("region").rewrite("us")]]))).toBe(
        isOffered,
      );
    },
  );
});
