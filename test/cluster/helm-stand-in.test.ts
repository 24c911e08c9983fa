import { join } from "node:path";
import { expect } from "vitest";
import { serveOnLoopback } from "../../server/src/cluster/http/loopback";
import { assumedResource } from "../../server/src/cluster/reader";
import { ChartRunner } from "../../server/src/sources/helm/render/chart-runner";
import { renderChart } from "../../server/src/sources/helm/render/dry-run";
import { Lookups } from "../../server/src/sources/helm/render/lookups";
import { DISK } from "../../server/src/system/files";
import { template, writeChart } from "../support/charts";
import { renderTest as test } from "../support/fixtures";
import { MemoryCluster } from "../support/memory-cluster";

test("a chart sees exactly the served APIs, however many, and Helm reaches no cluster itself", async ({
  box,
  proxy,
}) => {
  const has = (key: string, api: string) => `  ${key}: {{ .Capabilities.APIVersions.Has "${api}" | quote }}`;
  const lines = [
    has("last", "g899.example.com/v1/Kind8999"),
    has("old", "policy/v1beta1"),
    "  minor: {{ quote .Capabilities.KubeVersion.Minor }}",
  ];
  writeChart(
    box,
    {},
    { "apis.yaml": template("ConfigMap", "apis", `data:\n${lines.join("\n")}\n  revision: "{{ .Release.Revision }}"`) },
  );
  const many = Array.from({ length: 9000 }, (_, n) =>
    assumedResource(`g${Math.floor(n / 10)}.example.com/v1`, `Kind${n}`),
  );
  const standIn = {
    kubeVersion: "v1.31.2-eks-7f9249a",
    resources: [assumedResource("v1", "ConfigMap"), ...many],
    lookups: new Lookups(new MemoryCluster()),
    previous: { number: 41 },
  };
  const env = { ...box.env, HELM_KUBECONTEXT: "admin", HELM_KUBEAPISERVER: proxy.url };
  const upgrade = { disk: DISK, chart: join(box.cwd, "chart"), release: "app", namespace: "shop", values: [] };
  const { manifest } = await renderChart(await ChartRunner.open(upgrade, { paths: {}, env }), standIn);
  expect((manifest.entries[0].entry as any).value.data).toEqual({
    last: "true",
    old: "false",
    minor: "31",
    revision: "42",
  });
  expect(proxy.seen).toEqual([]);
});

test("the stand-in answers only GET requests that know its address, and only while it is needed", async () => {
  const statusOf = async (url: string, method = "GET") => (await fetch(url, { method })).status;
  const address = await serveOnLoopback(
    async () => ({ body: {} }),
    async (secret) => {
      const { origin } = new URL(secret);
      const statuses = [
        await statusOf(`${secret}/api`),
        await statusOf(`${origin}/api`),
        await statusOf(`${secret}/api`, "PATCH"),
      ];
      expect(statuses).toEqual([200, 404, 404]);
      return secret;
    },
  );
  await expect(fetch(`${address}/api`)).rejects.toThrow();
});
