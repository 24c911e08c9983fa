// What keeps a large repository cheap must not change an answer.
import { expect } from "vitest";
import { commit, initRepository } from "../controllers/replay";
import { deployChart, template, VALUES_AS_CONFIG_MAP, writeChart } from "../support/charts";
import { renderTest as test } from "../support/fixtures";
import { autoscaler, configMap, deployment } from "../support/objects";
import { contentsOf } from "../support/process";
import { countRuns } from "../support/runs";
import { lineOf } from "../support/sandbox";

test("--since reads the records of other charts only once, and still finds each release of a changed one", async ({
  box,
  proxy,
}) => {
  await initRepository(box);
  for (const name of ["a", "b", "c"]) {
    writeChart(
      box,
      { mode: "calm" },
      { "map.yaml": VALUES_AS_CONFIG_MAP.replace("settings", "{{ .Release.Name }}") },
      name,
    );
    box.write(`${name}/Chart.yaml`, { apiVersion: "v2", name: `${name}-${box.namespace}`, version: "1.0.0" });
    await deployChart(
      box,
      name === "c" ? `-f ${box.write("deploy/c.yaml", { mode: "own", size: "s" })}` : "",
      name,
      name,
    );
  }
  await commit(box);
  const checkChange = async () => {
    proxy.seen.length = 0;
    const { report } = await box.check("--since HEAD");
    const record = new RegExp(`/${box.namespace}/secrets/sh.helm.release.v1.([a-z-]+)`);
    const read = proxy.seen.flatMap(({ url }) => record.exec(url)?.[1] ?? []);
    return {
      objects: report.objects.map(({ name, verdict }: any) => `${name} ${verdict}`).sort(),
      read: read.sort().join(),
    };
  };
  box.write("a/values.yaml", { mode: "loud" });
  // The search reads a record once, and so does the check of its release.
  expect(await checkChange()).toEqual({ objects: ["a update"], read: "a,a,b,c" });
  expect(await checkChange()).toEqual({ objects: ["a update"], read: "a,a" });
  expect(JSON.stringify(contentsOf(`${box.home}/.cache/fieldwise/records`))).not.toContain(box.namespace);

  await deployChart(box, "", "a", "b-too");
  expect((await checkChange()).objects).toEqual(["a update", "b-too unchanged"]);
  await commit(box);
  box.write("deploy/c.yaml", { mode: "own", size: "xl" });
  expect((await checkChange()).objects).toEqual(["c update"]);
});

test("namesakes in many namespaces are told apart, with one list or with rights in each namespace alone", async ({
  box,
  proxy,
}) => {
  const namespaces = Array.from({ length: 20 }, (_, index) => `${box.namespace}-${index}`);
  const inNamespace = (object: any, namespace: string) => ({ ...object, metadata: { ...object.metadata, namespace } });
  const objects = namespaces.map((namespace) => inNamespace(deployment({ replicas: 2 }), namespace));
  const user = `team-${box.namespace}`;
  const rule = { apiGroups: ["apps", "autoscaling"], resources: ["*"], verbs: ["get", "list"] };
  for (const [index, namespace] of namespaces.entries()) {
    await box.api.createNamespace(namespace);
    await box.api.grant({ kind: "User", name: user }, [rule], namespace);
    if (index !== 3) await box.apply(objects[index], "kubectl");
  }
  await box.autoscale(objects[5], 9);
  await box.apply(inNamespace(autoscaler(), namespaces[7]), "kubectl");
  box.configure({ server: proxy.url, users: [user] });
  const check = async (context: string) => {
    const { report } = await box.check(`${box.write("all.yaml", ...objects)} --context ${context}`);
    const outcomes = report.objects.map(
      ({ verdict, findings }: any, index: number) => `${index} ${findings[0]?.code ?? verdict}`,
    );
    return outcomes.filter((outcome: string) => !outcome.endsWith("unchanged"));
  };
  expect(await check("viewer")).toEqual(["3 create", "5 conflict", "7 autoscaled"]);
  expect(proxy.seen.map(({ url }) => url.replace(/\?.*/, ""))).toContain("/apis/apps/v1/deployments");
  expect(await check(user)).toEqual(["3 create", "5 conflict", "7 autoscaled"]);
});

test("a large chart is traced with plain renders, to the values of the object's own subchart", async ({ box }) => {
  const many = `{{- range until 70 }}\n---\n${template("ConfigMap", "map-{{ . }}", 'data:\n  size: "{{ $.Values.size }}"')}{{- end }}`;
  const others = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`other${index}`, { size: "1" }]));
  const revised = template(
    "ConfigMap",
    "revised",
    "data:\n  mode: {{ if gt .Release.Revision 1 }}{{ .Values.later }}{{ else }}first{{ end }}",
  );
  writeChart(box, { ...others, size: "1", later: "calm" }, { "many.yaml": many, "revised.yaml": revised });
  writeChart(
    box,
    { size: "1" },
    { "db.yaml": template("ConfigMap", "store", 'data:\n  size: "{{ .Values.size }}"') },
    "chart/charts/db",
  );
  box.write("chart/charts/db/Chart.yaml", { apiVersion: "v2", name: "db", version: "1.0.0" });
  await deployChart(box);
  const takeDryRuns = countRuns(box, { helm: ["upgrade"] });
  const lines = async () =>
    (await box.check("--helm chart --release app")).findings.map((one) => lineOf(box, one)).sort();

  await box.patch(configMap({}, "store"), "oncall", { data: { size: "2" } });
  expect([await lines(), takeDryRuns()]).toEqual([['chart/charts/db/values.yaml:1 size: "1"'], 2]);
  // Plain helm template knows no revision, and so renders this object in another way.
  await box.patch(configMap({}, "revised"), "oncall", { data: { mode: "hot" } });
  expect(await lines()).toContain("chart/values.yaml:22 later: calm");
});

test("the word now in a template's text or comment is not the time", async ({ box }) => {
  const data =
    'data:\n  {{- /* not "now, but later */}}\n  board: |\n    {{`from now on`}}\n    {{`{"time":{"to":{"a":1}},"from":"x now-1h","to":\\"now"} now`}}';
  writeChart(box, {}, { "board.yaml": template("ConfigMap", "board", data) });
  await deployChart(box);
  expect(await box.check("--helm chart --release app")).toMatchObject({ verdicts: ["unchanged"], findings: [] });
});
