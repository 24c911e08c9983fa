// The README's comparison, with the real flux and Helm.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { KUSTOMIZE_API, reconcile } from "../controllers/flux";
import { fluxTest, renderTest } from "../support/fixtures";
import { configMap, deployment } from "../support/objects";
import { run } from "../support/process";
import type { Sandbox } from "../support/sandbox";
import { hotfixRelease, installChart, playFluxStory } from "../support/story";

/** Runs a command line without quotes, and gives all that it printed. */
async function outcomeOf(box: Sandbox, program: string, line: string) {
  const { code, stdout, stderr } = await run(program, line.split(" "), { cwd: box.cwd, env: box.env });
  return { code, text: stdout + stderr };
}

function edit(box: Sandbox, file: string, from: string | RegExp, to: string): void {
  const edited = box.read(file).replace(from, to);
  expect(edited).not.toBe(box.read(file));
  box.write(file, edited);
}

describe("flux diff kustomization", () => {
  const FOLDER = "flux/apps/storefront";
  const CHECK = `${FOLDER} --field-manager auto`;
  const ENV = '.spec.template.spec.containers[name="storefront"].env';
  const fluxDiff = (box: Sandbox, flags = "") =>
    outcomeOf(
      box,
      "flux",
      `diff kustomization storefront -n ${box.namespace} --path ${FOLDER} --progress-bar=false ${flags}`.trim(),
    );

  fluxTest("hand edits, and the permissions to see them", async ({ box }) => {
    await playFluxStory(box);
    const { code, text } = await fluxDiff(box, "--recursive");
    expect(code).toBe(1);
    expect(text).toMatch(/spec\.replicas\s+± value change\s+- 5\s+\+ 2/);
    // It names neither the owner, nor the added variable, nor the HelmRelease's scaled Deployment.
    expect(text).not.toMatch(/kubectl|MAINTENANCE|search/);
    expect(await fluxDiff(box, "--context viewer")).toEqual({ code: 2, text: expect.stringContaining("cannot patch") });

    const { report } = await box.check("--context viewer");
    expect(report.objects.filter(({ verdict }: { verdict: string }) => verdict !== "unchanged")).toMatchObject([
      {
        name: "storefront",
        findings: [
          { code: "overwrite", path: ".spec.replicas", managers: ["kubectl"] },
          { code: "overwrite", path: `${ENV}[name="MAINTENANCE"]`, managers: ["kubectl-set"] },
        ],
      },
      { name: "search", findings: [{ code: "overwrite", path: ".spec.replicas", managers: ["kubectl"] }] },
    ]);

    await reconcile(box, { apiVersion: KUSTOMIZE_API, kind: "Kustomization", metadata: { name: "storefront" } });
    expect(JSON.stringify(await box.live(deployment({ name: "storefront" })))).not.toContain("MAINTENANCE");
  });

  fluxTest("a field and an object that were removed from Git", async ({ box }) => {
    await playFluxStory(box);
    edit(box, `${FOLDER}/deployment.yaml`, / +env:[^]*/, "");
    rmSync(join(box.cwd, FOLDER, "search.yaml"));
    const { text } = await fluxDiff(box);
    expect(text).toMatch(/removed:\s+- name: THEME/);
    expect(text).toContain(`HelmRelease/${box.namespace}/search deleted`);
    expect((await box.check(CHECK)).brief).toEqual(
      expect.arrayContaining([expect.stringMatching(/^removal .*\.env/), expect.stringMatching(/^prune/)]),
    );
  });

  fluxTest("a value that the server's validation refuses", async ({ box }) => {
    await playFluxStory(box);
    edit(box, `${FOLDER}/deployment.yaml`, "  selector:", "  minReadySeconds: -1\n  selector:");
    expect((await fluxDiff(box)).text).toContain("spec.minReadySeconds: Invalid value");
    expect((await box.check(CHECK)).brief).toContain("invalid .spec.minReadySeconds");
  });
});

describe("helm upgrade --dry-run=server", () => {
  const UPGRADE = "upgrade shop ./chart --values chart/values-prod.yaml";
  const CHECK = "--helm chart --release shop --values chart/values-prod.yaml";
  const TEMPLATE = "chart/templates/deployment.yaml";
  const checkout = deployment({ name: "shop-checkout" });
  const upgrade = (box: Sandbox, flags = "") => outcomeOf(box, "helm", `${UPGRADE} ${flags}`.trim());
  const dryRun = async (box: Sandbox, flags = "") => {
    const { code, text } = await upgrade(box, `--dry-run=server ${flags}`);
    return { code, text: text.replace(/^LAST DEPLOYED: .*$/m, "") };
  };

  renderTest("conflicts", async ({ box }) => {
    await installChart(box);
    const before = await dryRun(box);
    await hotfixRelease(box);
    expect(await dryRun(box)).toEqual({ code: 0, text: before.text });
    const { verdicts, findings } = await box.check(CHECK);
    expect(verdicts).toEqual(["conflict"]);
    expect(findings.flatMap(({ managers }) => managers).sort()).toEqual(["kubectl", "kubectl-set", "kubectl-set"]);
    expect(await upgrade(box)).toEqual({ code: 1, text: expect.stringContaining("3 conflicts") });
  });

  renderTest.for([
    { name: "forced", installed: "", flags: "--force-conflicts" },
    { name: "client-side", installed: "--server-side=false", flags: "--server-side=false" },
  ])("overwrites by a $name upgrade", async ({ installed, flags }, { box }) => {
    await installChart(box, installed);
    const before = await dryRun(box, flags);
    await hotfixRelease(box);
    expect(await dryRun(box, flags)).toEqual({ code: 0, text: before.text });
    expect((await box.check(`${CHECK} ${flags}`)).brief).toContain("overwrite .spec.replicas kubectl");
    expect((await upgrade(box, flags)).code).toBe(0);
    expect((await box.live(checkout)).spec.replicas).toBe(2);
  });

  renderTest("a field and an object that were removed from the chart", async ({ box }) => {
    const extra = box.write("chart/templates/extra.yaml", configMap({ level: "info" }, "extra"));
    await installChart(box);
    rmSync(join(box.cwd, extra));
    edit(box, TEMPLATE, / +env:\n.*\n.*\n/, "");
    expect(await dryRun(box)).toEqual({ code: 0, text: expect.not.stringMatching(/extra|TIMEOUT/) });
    expect((await box.check(CHECK)).findings.map(({ code }) => code)).toEqual(["removal", "prune"]);
    expect((await upgrade(box)).code).toBe(0);
    expect(await box.live(configMap({}, "extra"))).toBeUndefined();
    expect(JSON.stringify(await box.live(checkout))).not.toContain("TIMEOUT");
  });

  renderTest("an object that exists outside the release", async ({ box }) => {
    await installChart(box);
    await box.apply(configMap({ level: "info" }), "ci");
    box.write("chart/templates/settings.yaml", configMap({ level: "info" }));
    expect(await dryRun(box)).toEqual({ code: 1, text: expect.stringMatching(/"settings".*cannot be imported/) });
    expect((await box.check(CHECK)).verdicts).toContain("invalid");
    expect(await upgrade(box)).toEqual({ code: 1, text: expect.stringContaining("cannot be imported") });
  });

  renderTest("a value that the server's validation refuses", async ({ box }) => {
    await installChart(box);
    edit(box, TEMPLATE, "  selector:", "  minReadySeconds: -1\n  selector:");
    expect((await dryRun(box)).code).toBe(0);
    expect((await box.check(CHECK)).brief).toEqual(["invalid .spec.minReadySeconds"]);
    expect(await upgrade(box)).toEqual({ code: 1, text: expect.stringContaining("minReadySeconds: Invalid value") });
  });

  renderTest("permissions", async ({ box }) => {
    await installChart(box);
    await hotfixRelease(box);
    expect((await dryRun(box, "--kube-context viewer")).code).toBe(0);
    const name = `no-secrets-${box.namespace}`;
    const rules = [{ apiGroups: ["apps"], resources: ["deployments"], verbs: ["get"] }];
    await box.api.grant({ kind: "User", name }, rules, box.namespace);
    box.configure({ users: [name] });
    expect(await dryRun(box, `--kube-context ${name}`)).toEqual({
      code: 1,
      text: expect.stringContaining('cannot list resource "secrets"'),
    });
    const { verdicts, findings, report } = await box.check(`${CHECK} --context ${name}`);
    expect([verdicts, findings.length]).toEqual([["conflict"], 3]);
    expect(report.unchecked).toContainEqual(expect.objectContaining({ reason: expect.stringContaining("Secrets") }));
  });
});
