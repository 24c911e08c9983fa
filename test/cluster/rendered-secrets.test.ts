import { expect } from "vitest";
import { renderTest as test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { everyAnswer, everyOutput, leaksIn, PLANTED } from "../support/planted";
import type { Sandbox } from "../support/sandbox";

const CHART = "--helm chart --release app";
const template = (kind: string, body: string) => `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: db\n${body}\n`;

function writeChart(box: Sandbox, values: string, settings: string): void {
  box.write("chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 0.1.0\n");
  box.write("chart/values.yaml", values);
  box.write("chart/templates/settings.yaml", template("ConfigMap", settings));
  box.write("chart/templates/login.yaml", template("Secret", "stringData:\n  password: {{ .Values.db.password }}"));
}

test("a line of a chart shows only the part that sets the ordinary field", async ({ box, startLsp }) => {
  const values = `db: {host: db1, password: ${PLANTED}, user: shop} # was ${PLANTED}\n`;
  const settings = `data:\n  host: {{ .Values.db.host }}\n  sum: {{ sha256sum "${PLANTED}" }}\n  mode: calm # ${PLANTED}`;
  writeChart(box, values, settings);
  await box.helm("install app chart");
  await box.patch(configMap({}, "db"), "hotfix", { data: { host: "db2", sum: "0", mode: "loud" } });

  const outputs = await everyOutput(box, CHART);
  expect(leaksIn(Object.values(outputs).join("\n"))).toEqual([]);
  expect(outputs[`check ${CHART}`]).toContain("1 | …    host: db1…\n     |      ^^^^^^^^^\n");
  expect(outputs[`check ${CHART}`]).toContain("7 |   sum: …\n");
  expect(outputs[`check ${CHART}`]).toContain("8 |   mode: calm\n");
  const transcript = await everyAnswer(await startLsp(), { "chart/values.yaml": values });
  expect(transcript).toContain("Use the live value of host");
  expect(leaksIn(transcript)).toEqual([]);
});

test("a line of a kustomization shows only the literal that conflicts", async ({ box }) => {
  await box.apply(configMap({ mode: "loud", copy: "other" }), "hotfix");
  const generators = `configMapGenerator: [{name: settings, literals: [mode=calm, copy=shared]}], secretGenerator: [{name: db, literals: [password=${PLANTED}, key=shared]}]`;
  box.write("overlay/kustomization.yaml", `{generatorOptions: {disableNameSuffixHash: true}, ${generators}}\n`);
  const { stdout } = await box.fieldwise("check -k overlay");
  expect(stdout).toMatch(/1 \| .*… +mode=calm…\n/);
  expect(stdout).toContain(".data.copy");
  expect(stdout).not.toContain("copy=shared");
  expect(leaksIn(stdout)).toEqual([]);
});

test.for([
  { values: `db: {password: *${PLANTED}}`, settings: "", says: "unknown anchor '(hidden)' referenced" },
  {
    values: `db: {password: ${PLANTED}}`,
    settings: "{{ range .Values.db.password }}{{ end }}",
    says: /templates\/settings\.yaml:5:\d+.*<\.Values\.db\.password>.*range can't iterate over \(hidden\)/s,
  },
  {
    values: `db: {password: ${PLANTED}}`,
    settings: '{{ fail (printf "Too weak: %s" .Values.db.password) }}',
    says: "Too weak: (hidden)",
  },
])("helm's error keeps its cause and hides what it quotes: $says", async ({ values, settings, says }, { box }) => {
  writeChart(box, values, settings);
  expect((await box.helm("template app chart")).stderr).toContain(PLANTED);
  const { code, stderr } = await box.fieldwise(`check ${CHART}`);
  expect({ code, leaks: leaksIn(stderr) }).toEqual({ code: 2, leaks: [] });
  expect(stderr).toMatch(says);
});

test("an error of helm that quotes only the template's code is passed on whole", async ({ box }) => {
  writeChart(box, "db: {password: x}", "{{ .Values.cache.host }}");
  const { stderr } = await box.fieldwise(`check ${CHART}`);
  expect(stderr).toContain("nil pointer evaluating interface {}.host");
  expect(stderr).not.toContain("hidden");
});

test.for([
  { text: `secretGenerator: [{name: db, literals: ["password:${PLANTED}"]}]`, says: "invalid literal source" },
  { text: `secretGenerator: [{name: db, files: [password=${PLANTED}]}]`, says: "no such file or directory" },
  { text: `patches: [{patch: "stringData: {password: ${PLANTED}}"}]`, says: "unable to parse SM or JSON patch" },
])("kustomize's error keeps its cause and hides what it quotes: $says", async ({ text, says }, { box }) => {
  box.write("overlay/kustomization.yaml", `${text}\n`);
  await expect(box.kubectl("kustomize overlay")).rejects.toThrow(PLANTED);
  const { code, stderr } = await box.fieldwise("check -k overlay");
  expect({ code, leaks: leaksIn(stderr) }).toEqual({ code: 2, leaks: [] });
  expect(stderr).toContain(says);
});
