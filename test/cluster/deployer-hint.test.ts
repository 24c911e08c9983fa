import { describe, expect } from "vitest";
import { test } from "../support/fixtures";
import { configMap } from "../support/objects";
import type { Sandbox } from "../support/sandbox";

const SETTINGS = configMap({ a: "1" });

async function hintsOf(box: Sandbox, flags = ""): Promise<string[]> {
  const { stdout } = await box.fieldwise(`check ${box.write("map.yaml", SETTINGS)}${flags}`);
  expect(stdout).toContain("1 object");
  return stdout.split("\n").filter((line) => line.startsWith("This was checked as"));
}

const hintFor = (deployer: string) =>
  `This was checked as "kubectl", but it is deployed by ${deployer}. To check it as that deployer, add --field-manager auto.`;

describe("a check with no manager", () => {
  test("names another server-side deployer, and not once its advice is followed", async ({ box }) => {
    await box.apply(SETTINGS, "ci");
    expect(await hintsOf(box)).toEqual([hintFor('"ci"')]);
    expect(await hintsOf(box, " --field-manager auto")).toEqual([]);
  });

  test("names a client-side deployer", async ({ box }) => {
    await box.kubectl("apply -f -", SETTINGS);
    expect(await hintsOf(box)).toEqual([hintFor('"kubectl-client-side-apply"')]);
  });

  test("names a tool that only the object's annotations show", async ({ box }) => {
    const annotations = { "meta.helm.sh/release-name": "shop" };
    await box.kubectl("create -f -", configMap({ a: "1" }, "settings", { annotations }));
    expect(await hintsOf(box)).toEqual([hintFor('the Helm release shop, as "helm"')]);
  });

  test("names nobody if kubectl is the deployer, even after a hand edit", async ({ box }) => {
    await box.apply(SETTINGS, "kubectl");
    await box.kubectl("label configmap settings team=shop");
    expect(await hintsOf(box)).toEqual([]);
  });
});
