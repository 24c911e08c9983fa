import { expect } from "vitest";
import { bootstrap, installFlux, kustomization } from "../controllers/flux";
import { commit, initRepository } from "../controllers/replay";
import { fluxTest as test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { countRuns } from "../support/runs";

test("--since renders what has changed, and only what defines or feeds that", async ({ box, proxy }) => {
  const app = (name: string, spec = {}) =>
    kustomization(name, box.namespace, { path: `./gitops/${name}`, targetNamespace: box.namespace, ...spec });
  const postBuild = { substituteFrom: [{ kind: "ConfigMap", name: "vars" }] };
  box.write("gitops/root/apps.yaml", app("vars"), app("fed", { postBuild }), app("one"), app("two"));
  box.write("gitops/vars/map.yaml", configMap({ MODE: "calm" }, "vars"));
  box.write("gitops/fed/map.yaml", configMap({ mode: "${MODE}" }, "fed"));
  for (const name of ["one", "two"]) box.write(`gitops/${name}/map.yaml`, configMap({ mode: "calm" }, name));
  await Promise.all([installFlux(box), initRepository(box)]);
  await bootstrap(box, { path: "./gitops/root" });
  await commit(box);
  const takeRenders = countRuns(box, { kustomize: ["build"] });
  const after = async (name: string, data: object) => {
    box.write(`gitops/${name}/map.yaml`, configMap(data, name));
    const { report } = await box.check("--since HEAD");
    await commit(box);
    return [takeRenders(), ...report.objects.map(({ name, verdict }: any) => `${name} ${verdict}`)];
  };

  proxy.seen.length = 0;
  expect(await after("one", { mode: "loud" })).toEqual([2, "one update"]);
  // Once for each step of the search, and not for each Kustomization in it.
  expect(
    proxy.seen.filter(({ url }) => url.endsWith(`/${box.namespace}/gitrepositories/deploy`)).length,
  ).toBeLessThanOrEqual(6);
  expect(await after("vars", { MODE: "loud" })).toEqual([3, "fed update", "vars update"]);
  // The cluster still says "calm", so this is a change only with the repository's version of the variables.
  expect(await after("fed", { mode: "${MODE:=none}" })).toEqual([3, "fed update"]);
});
