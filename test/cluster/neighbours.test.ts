import { expect } from "vitest";
import { stringify } from "yaml";
import { renderTest, test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { writeFiles } from "../support/process";

const [old, added] = [configMap({ a: "1" }, "old"), configMap({ b: "1" }, "added")];
const appliers = (report: any) => report.objects.map(({ name, manager, mode }: any) => `${name} ${manager} ${mode}`);

renderTest("a new object of an overlay is created as its deployer, whose next runs still work", async ({ box }) => {
  const overlay = (...objects: object[]) => {
    writeFiles(box.cwd, { "app/kustomization.yaml": "resources: [all.yaml]\n" });
    box.write("app/all.yaml", ...objects);
  };
  overlay(old);
  await box.kubectl("apply --server-side --field-manager=ci -k app");
  overlay(added, old);
  expect((await box.fieldwise("apply -k app --field-manager auto --yes")).code).toBe(0);
  expect(await box.owners(added)).toEqual(["ci"]);
  overlay(configMap({ b: "2" }, "added"), old);
  await box.kubectl("apply --server-side --field-manager=ci -k app");
  expect((await box.live(added)).data).toEqual({ b: "2" });
});

test("the editor applies one new object as the deployer of the others in its file", async ({ box, startLsp }) => {
  await box.apply(old, "ci");
  const lsp = await startLsp();
  const report = await lsp.open("all.yaml", `${stringify(added)}---\n${stringify(old)}`);
  expect(appliers(report)).toEqual(["added ci server-side", "old ci server-side"]);
  const [lens] = await lsp.lenses("all.yaml");
  const preview = await lsp.request("fieldwise/preview", { targets: lens.arguments, operation: { verb: "apply" } });
  expect(preview.question).toContain(`Apply ConfigMap/added in ${box.namespace} as "ci"`);
  expect([(await lsp.commit(preview)).outcome, await box.owners(added)]).toEqual(["done", ["ci"]]);
});

test("it takes the neighbours' mode too, but not over a named manager or from a tie", async ({ box }) => {
  await box.kubectl("apply -f -", old);
  box.write("all.yaml", added, old);
  const ofAdded = async (flags: string) => appliers((await box.check(`all.yaml ${flags}`)).report)[0];
  expect(await ofAdded("--field-manager auto")).toBe("added kubectl-client-side-apply client-side");
  expect(await ofAdded("--field-manager mine")).toBe("added mine server-side");
  const other = configMap({ c: "1" }, "other");
  await box.apply(other, "ci");
  box.write("all.yaml", added, old, other);
  expect(await ofAdded("--field-manager auto")).toBe("added kubectl server-side");
});

test("it gets the marks of the neighbours' tool, with a tracking id of its own", async ({ box }) => {
  const marks = (name: string) => ({
    annotations: { "argocd.argoproj.io/tracking-id": `shop:/ConfigMap:${box.namespace}/${name}` },
  });
  await box.apply(configMap(old.data, "old", marks("old")), "argocd-controller");
  expect((await box.fieldwise(`apply ${box.write("all.yaml", added, old)} --field-manager auto --yes`)).code).toBe(0);
  expect(await box.live(added)).toMatchObject({ metadata: marks("added") });
  expect(await box.owners(added)).toEqual(["argocd-controller"]);
});
