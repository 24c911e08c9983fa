// One edit is made to a repository that is in sync, and then its deployer runs. Whenever the cluster changes or the deploy
// fails, the report has said so or is not green. EDITS sets how many edits of files and of keys are drawn, and SEED which.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { describe, expect } from "vitest";
import { documentsIn, runIn } from "../../controllers/replay";
import { deployedRepository, DEPLOYERS, type Deployed } from "../../controllers/repositories";
import { applicationKeys, fluxKeys } from "../../controllers/upstream-keys";
import { Dice } from "../../upgrades/dice";
import { fluxTest as test } from "../../support/fixtures";
import { argoProgram, orSkip } from "../../support/programs";
import { answer, type Exchange } from "../../support/proxy";
import type { Sandbox } from "../../support/sandbox";

const EDITS = Number(process.env.EDITS ?? 5);
const SEED = process.env.SEED ?? "1";
const TIMEOUT = Math.max(EDITS, 10) * 30_000;
const argocd = await orSkip("Edits to what Argo CD deploys", argoProgram());

const RESOURCES = {
  "": ["configmaps", "secrets"],
  apps: ["deployments"],
  "kustomize.toolkit.fluxcd.io": ["kustomizations"],
  "helm.toolkit.fluxcd.io": ["helmreleases"],
  "source.toolkit.fluxcd.io": ["gitrepositories"],
  "argoproj.io": ["applications", "applicationsets", "appprojects"],
};
const COLLECTIONS = [
  "/api/v1 ConfigMap",
  "/apis/apps/v1 Deployment",
  "/apis/kustomize.toolkit.fluxcd.io/v1 Kustomization",
  "/apis/helm.toolkit.fluxcd.io/v2 HelmRelease",
  "/apis/argoproj.io/v1alpha1 Application",
].map((text) => text.split(" "));

async function contentOf(box: Sandbox): Promise<Record<string, unknown>> {
  const lists = COLLECTIONS.map(async ([api, kind]) => {
    const { body } = await box.api.send("GET", `${api}/namespaces/${box.namespace}/${kind.toLowerCase()}s`);
    return (body.items ?? []).map(({ metadata: { name, labels, annotations }, spec, data }: any) => [
      `${kind}/${name}`,
      { labels, annotations, spec, data },
    ]);
  });
  return Object.fromEntries((await Promise.all(lists)).flat());
}

/** The objects that the deploy changes, and whether it fails. */
async function outcomeOf(box: Sandbox, { deploy }: Deployed) {
  const before = await contentOf(box);

  const fails = await deploy().then(
    () => false,
    () => true,
  );
  const after = await contentOf(box);
  const changed = Object.keys({ ...before, ...after }).filter((id) => !isDeepStrictEqual(before[id], after[id]));
  return { fails, changed };
}

async function reportOf(box: Sandbox, ...args: string[]) {
  const { code, stdout } = await box.fieldwise(["check", "-o", "json", ...args]);
  const objects: any[] = code === 0 ? JSON.parse(stdout).objects : [];
  const told = objects.filter(({ verdict }) => verdict !== "unchanged").map(({ kind, name }) => `${kind}/${name}`);
  return { isGreen: code === 0, told };
}

type Report = Awaited<ReturnType<typeof reportOf>>;

/** What a green report has kept quiet about. */
function untold({ isGreen, told }: Report, { fails, changed }: Awaited<ReturnType<typeof outcomeOf>>): string[] {
  return isGreen ? [...(fails ? ["the failure"] : []), ...changed.filter((id) => !told.includes(id))] : [];
}

const FILE_EDITS: Record<string, (text: string) => string | undefined> = {
  "changes a value": (text) => text.replace(/(?<![/\w]|apiVersion: )v1/g, "v2"),
  deletes: () => undefined,
  empties: () => "",
  "breaks the syntax": (text) => `${text}\n  - [{\n`,
  "drops the apiVersion": (text) => text.replace(/^apiVersion:.*\n/m, ""),
  "drops the kind": (text) => text.replace(/^kind:.*\n/m, ""),
  "drops the last line": (text) => text.replace(/.*\n$/, ""),
};

function merged(old: any, added: any): any {
  if (typeof added !== "object" || Array.isArray(added)) return added;
  return { ...old, ...Object.fromEntries(Object.keys(added).map((key) => [key, merged(old?.[key], added[key])])) };
}

function drawn<Item>(items: Item[], dice: Dice): Item[] {
  const left = [...items];
  return Array.from({ length: Math.min(EDITS, items.length) }, () => left.splice(left.indexOf(dice.pick(left)), 1)[0]);
}

const AT_HAND = Object.keys(DEPLOYERS).filter((name) => argocd || name !== "Argo CD") as (keyof typeof DEPLOYERS)[];

describe.each(AT_HAND)("deployed by %s", (deployer) => {
  test("no edit of a file or of a spec's key goes untold", { timeout: TIMEOUT }, async ({ box }) => {
    const deployed = await deployedRepository(box, deployer);
    expect(await reportOf(box)).toEqual({ isGreen: true, told: [] });

    const dice = new Dice(`${SEED} ${deployer}`);
    const files = (await runIn(box, "git", ["ls-files"])).trim().split("\n");
    const ofFiles = files.flatMap((file) =>
      Object.entries(FILE_EDITS)
        .map(([how, edit]) => ({ name: `${how}: ${file}`, file, text: edit(box.read(file)) }))
        .filter(({ text }) => text !== box.read(file)),
    );
    const keys = { ...(await fluxKeys(box)), Application: argocd ? applicationKeys(argocd) : [] } as any;
    const ofKeys = Object.entries(deployed.definitions).flatMap(([kind, file]) =>
      keys[kind].map(({ key, spec }: any) => {
        const text = JSON.stringify(merged(documentsIn(box.read(file))[0], { spec }));
        return { name: `sets ${key}: ${file}`, file, text };
      }),
    );

    const missed: string[] = [];
    let withEffect = 0;
    for (const { name, file, text } of [...drawn(ofFiles, dice), ...drawn(ofKeys, dice)]) {
      if (text === undefined) rmSync(join(box.cwd, file));
      else box.write(file, text);
      const report = await reportOf(box, "--since", "HEAD");
      // A report that is not green has kept its promise, whatever the deploy does.
      const outcome = report.isGreen ? await outcomeOf(box, deployed) : undefined;
      if (outcome) missed.push(...untold(report, outcome).map((what) => `${name}: ${what}`));
      await runIn(box, "git", ["checkout", "--quiet", "."]);
      if (!outcome?.fails && !outcome?.changed.length) continue;
      withEffect++;
      await deployed.deploy();
    }
    expect(missed).toEqual([]);
    expect(withEffect).toBeGreaterThan(0);
  });

  test("no missing permission and no failed request hides a change", { timeout: TIMEOUT }, async ({ box, proxy }) => {
    box.configure();
    const deployed = await deployedRepository(box, deployer);
    for (const file of ["shop/chart/values.yaml", "shop/base/extra.yaml", ...Object.values(deployed.definitions)])
      box.write(file, FILE_EDITS["changes a value"](box.read(file))!);
    rmSync(join(box.cwd, "shop/chart/templates/second.yaml"));
    box.write("shop/prod/app.env", "LEVEL=v2\n");

    box.configure({ server: proxy.url });
    const reports = new Map([["nothing", await reportOf(box)]]);
    const pathOf = ({ url }: Exchange) => url.replace(/\?.*/, "");
    const isOwn = (path: string) => !/\/namespaces\/t-/.test(path) || path.includes(box.namespace);
    const paths = [...new Set(proxy.seen.map(pathOf))].filter(isOwn);
    for (const [index, path] of paths.entries()) {
      const fail = (exchange: Exchange) =>
        index % 2 === 0 ? answer(exchange, 503, { "retry-after": "0" }) : Boolean(exchange.response.destroy());
      proxy.intercept = (exchange) => pathOf(exchange) === path && fail(exchange);
      reports.set(path, await reportOf(box));
    }

    const all = Object.entries(RESOURCES).flatMap(([group, names]) =>
      names.flatMap((name) =>
        ["get", "list"].map((verb) => ({ apiGroups: [group], resources: [name], verbs: [verb] })),
      ),
    );
    for (const [index, lacking] of all.entries()) {
      if (!paths.some((path) => path.includes(`/${lacking.resources[0]}`))) continue;
      const name = `reader-${index}-${box.namespace}`;
      await box.api.grant(
        { kind: "User", name },
        all.filter((rule) => rule !== lacking),
      );
      box.configure({ users: [name] });
      reports.set(`${lacking.verbs[0]} ${lacking.resources[0]}`, await reportOf(box));
    }

    box.configure();
    const outcome = await outcomeOf(box, deployed);
    expect([reports.get("nothing")!.isGreen, outcome.fails, outcome.changed.length > 3]).toEqual([true, false, true]);
    expect([...reports].flatMap(([lost, report]) => untold(report, outcome).map((what) => `${lost}: ${what}`))).toEqual(
      [],
    );
    expect([...reports.values()].filter(({ isGreen }) => !isGreen).length).toBeGreaterThan(5);
  });
});
