import { autoscaler, configMap, deployment } from "../objects";
import { run, writeFiles } from "../process";
import type { Sandbox } from "../sandbox";
import { shapeOf } from "./contract";

/** One file, overlay or chart for each verdict, finding code and optional key. */
async function prepare(box: Sandbox): Promise<void> {
  await box.apply(deployment(), "ci");
  await box.autoscale(deployment(), 10);
  box.write("conflict.yaml", deployment());
  box.write("new.yaml", configMap({ a: "1" }, "new"));
  box.write("typo.yaml", { ...configMap({}, "typo"), date: {} });
  box.write("unreadable.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: [\n");
  box.write("other.yaml", "not: a manifest\n");

  await box.apply(configMap({ kept: "1", dropped: "1", shared: "1" }), "ci");
  await box.apply(configMap({ shared: "1" }), "old-ci");
  box.write("same.yaml", configMap({ kept: "1", dropped: "1", shared: "1" }));
  box.write("fewer.yaml", configMap({ kept: "1" }));

  await box.apply(autoscaler("api"), "ci");
  box.write("autoscaled.yaml", deployment({ name: "api" }));
  await box.kubectl("apply -f -", configMap({ kept: "1", dropped: "1" }, "legacy"));
  box.write("legacy.yaml", configMap({ kept: "1" }, "legacy"));
  const deprecated = deployment({ name: "deprecated" });
  deprecated.spec.template.spec.nodeSelector = { "beta.kubernetes.io/os": "linux" };
  box.write("deprecated.yaml", deprecated);

  box.write("base/web.yaml", deployment());
  box.write("labelled/map.yaml", configMap({ a: "1" }, "labelled"));
  await box.apply(
    configMap({ a: "1" }, "labelled", { labels: { "app.kubernetes.io/managed-by": "someone" } }),
    "someone",
  );
  writeFiles(box.cwd, {
    "base/kustomization.yaml": "resources: [web.yaml]\n",
    "prod/kustomization.yaml": "resources: [../base]\nreplicas:\n  - name: web\n    count: 3\n",
    "labelled/kustomization.yaml": "resources: [map.yaml]\nbuildMetadata: [managedByLabel]\n",
    "chart/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
    "chart/templates/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.name }}\n",
    "chart/prod.yaml": "name: rendered\n",
  });
}

/** They run in this order, so the writes come last. */
const COMMANDS = [
  "snapshot conflict.yaml",
  "check conflict.yaml --field-manager ci -o json",
  "check conflict.yaml --field-manager ci --snapshot recorded.json -o json",
  "check conflict.yaml --field-manager ci --server -o json",
  "check conflict.yaml --field-manager ci --force-conflicts -o json",
  "check conflict.yaml --client-side -o json",
  "check conflict.yaml --context missing -o json",
  "check conflict.yaml -o sarif",
  "check conflict.yaml -o github",
  "check new.yaml other.yaml -o json",
  "check typo.yaml unreadable.yaml -o json",
  "check same.yaml --field-manager auto --strict -o json",
  "check fewer.yaml --field-manager ci -o json",
  "check fewer.yaml --field-manager ci --strict",
  "check autoscaled.yaml -o json",
  "check legacy.yaml -o json",
  "check deprecated.yaml --server -o json",
  "check -k prod --field-manager ci -o json",
  "check -k labelled -o json",
  "check --helm chart --release shop --values chart/prod.yaml -o json",
  "check other.yaml",
  "check missing.yaml",
  "check new.yaml --no-such-flag",
  "diff conflict.yaml",
  "diff new.yaml",
  "blame conflict.yaml",
  "blame deployment/web",
  "blame deployment/missing",
  "extract deployment/web --field-manager ci",
  "apply new.yaml",
  "apply new.yaml --yes",
  "apply conflict.yaml --field-manager ci --yes",
  "apply conflict.yaml --field-manager ci --force-field .spec.replicas --yes",
  "release configmap/settings --field .data.dropped --field-manager ci --yes",
  "retire configmap/settings old-ci --into ci --yes",
  "retire configmap/settings nobody --yes",
  "migrate legacy.yaml --yes",
];

/** Runs every command of a built program against a real server. */
export async function reportFacts(cli: string, box: Sandbox): Promise<string[]> {
  await prepare(box);
  const facts: string[] = [];
  for (const command of COMMANDS) {
    const { code, stdout } = await run(process.execPath, [cli, ...command.split(" ")], { cwd: box.cwd, env: box.env });
    facts.push(`${command} exits ${code}`);
    if (command.startsWith("snapshot")) box.write("recorded.json", stdout);
    if (command.endsWith("-o sarif")) facts.push(...shapeOf("sarif", JSON.parse(stdout)).filter(isPromised));
    if (!command.endsWith("-o json")) continue;
    const report = JSON.parse(stdout);
    facts.push(...shapeOf("report", report));
    for (const { verdict, findings } of report.objects) {
      facts.push(`${command} gives the verdict ${verdict}`);
      for (const { code, severity, path } of findings) facts.push(`${command} finds ${severity} ${code} at "${path}"`);
    }
  }
  return facts;
}

/** The docs promise a SARIF 2.1.0 log with located findings, the help of each rule, and some fingerprint. */
function isPromised(fact: string): boolean {
  return /^sarif\.version |\.(ruleId|message\.text|uri|startLine|help\.text|partialFingerprints) /.test(fact);
}
