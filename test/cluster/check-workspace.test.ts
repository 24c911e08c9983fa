import { expect } from "vitest";
import { renderTest as test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { eventually } from "../support/process";

test("Check Workspace reads files and overlays with the lists of the command line", async ({
  box,
  proxy,
  startLsp,
}) => {
  const files = Array.from({ length: 250 }, (_, n) => box.write(`plain/${n}.yaml`, configMap({ a: "1" }, `map-${n}`)));
  for (const name of ["one", "two"]) {
    box.write(`${name}/kustomization.yaml`, "resources: [map.yaml]\n");
    files.push(box.write(`${name}/map.yaml`, configMap({ a: "1" }, name)));
  }
  await Promise.all(["map-249", "two"].map((name) => box.apply(configMap({ a: "2" }, name), "oncall")));
  const takeReads = () => proxy.seen.splice(0).flatMap(({ url }) => (url.includes("/configmaps") ? url : []));
  await box.check("--field-manager ci");
  const ofCommand = takeReads();

  const lsp = await startLsp({ fieldManager: "ci" });
  const { message } = await lsp.request("fieldwise/checkWorkspace", { uris: files.map((file) => lsp.uri(file)) });
  expect(message).toContain("Checked 252 objects");
  expect([takeReads(), ofCommand.length]).toEqual([ofCommand, 1]);
  const shown = () => ["plain/249.yaml", "two/map.yaml", "one/map.yaml"].map((file) => lsp.brief(file));
  await eventually(() => expect(shown()).toEqual([["6 conflict"], ["6 conflict"], []]));
});
