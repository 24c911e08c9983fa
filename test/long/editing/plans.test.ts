// The Plan view's rows, the list of a write, and undoing an apply.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { bootstrap, installFlux } from "../../controllers/flux";
import { commit, initRepository } from "../../controllers/replay";
import { fluxTest, test } from "../../support/fixtures";
import { linesOf, type LspClient } from "../../support/lsp-client";
import { claim, configMap, deployment, imageOf } from "../../support/objects";
import { leaksIn, PLANTED } from "../../support/planted";
import type { Sandbox } from "../../support/sandbox";

const previewUndo = (lsp: LspClient) => lsp.request("fieldwise/preview", { targets: [], operation: { verb: "undo" } });

async function applied(box: Sandbox, lsp: LspClient, ...objects: object[]): Promise<any> {
  await lsp.open(box.write("app.yaml", ...objects), box.read("app.yaml"));
  const written = await lsp.commit(await lsp.preview("app.yaml"));
  expect(written.outcome).toBe("done");
  return written;
}

fluxTest(
  "a reader's plan of a file and of the workspace says what the command says, destructive things first",
  async ({ box, startLsp }) => {
    await Promise.all([installFlux(box), initRepository(box)]);
    const web = box.write("viewed/web.yaml", deployment(), configMap({ a: "1" }, "same"));
    box.write("viewed/data.yaml", claim());
    await commit(box);
    await bootstrap(box, { path: "./viewed", targetNamespace: box.namespace });
    box.write(web, configMap({}, "added"), deployment({ image: "example.com/web:2" }), configMap({ a: "1" }, "same"));
    rmSync(join(box.cwd, "viewed/data.yaml"));
    const lsp = await startLsp({ context: "viewer" });
    await lsp.open(web, box.read(web));

    const [headline] = (await box.fieldwise("plan --context viewer")).stdout.split("\n");
    for (const plan of [await lsp.plan(web), await lsp.request("fieldwise/planWorkspace", { uris: [lsp.uri("")] })]) {
      expect(headline).toContain(`: ${plan.summary}`);
      const [claimRow, webRow, addedRow] = plan.rows[0].rows;
      expect(
        linesOf({ rows: [claimRow, webRow, addedRow] }).filter((line) => !/^ +(error|warning)/.test(line)),
      ).toEqual([
        `- data | PersistentVolumeClaim, loses data, in ${box.namespace}`,
        `~ web | Deployment, restarts, in ${box.namespace}`,
        "  ~ image | 1 → 2",
        `+ added | ConfigMap, in ${box.namespace}`,
      ]);
      expect([claimRow.target.name, claimRow.rows[0].sign]).toEqual(["data", "error"]);
      expect([webRow.target.before, webRow.target.after]).toEqual([
        expect.stringContaining("web:1"),
        expect.stringContaining("web:2"),
      ]);
      const { uri, range } = webRow.rows[0].target;
      expect([uri, box.read(web).split("\n")[range.start.line - 1]]).toEqual([
        lsp.uri(web),
        expect.stringContaining("image:"),
      ]);
      expect(linesOf(plan).at(-1)).toMatch(/^note Webhooks, policies and quotas were not asked/);
    }
  },
);

test.for(["server-side", "client-side"])(
  "undo puts back what a %s apply changed, added and removed",
  async (applyMode, { box, startLsp }) => {
    const secret = (password: string) => ({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "login" },
      stringData: { password },
    });
    const before = [
      deployment({ container: { args: ["--old"] } }),
      configMap({ kept: "1", dropped: "2" }),
      secret(`${PLANTED}-1`),
    ];
    const flags = applyMode === "server-side" ? " --server-side" : "";
    await box.kubectl(`apply --field-manager=ci${flags} -f ${box.write("app.yaml", ...before)}`);
    const valuesOf = () => Promise.all(before.map((object) => box.live(object).then(({ spec, data }) => spec ?? data)));
    const values = await valuesOf();
    const lsp = await startLsp({ fieldManager: "ci", applyMode });
    const after = [
      deployment({ image: "example.com/web:2" }),
      configMap({ kept: "3", added: "4" }),
      secret(`${PLANTED}-2`),
      configMap({}, "new"),
    ];
    const { plan, canUndo } = await applied(box, lsp, ...after);
    expect([plan.summary, canUndo]).toEqual(["1 to create, 3 to update, 1 to restart.", true]);
    expect(linesOf(plan)).toContain('    ~ kept | "1" → "3"');
    // A controller's bookkeeping is no write by someone else.
    await box.patch(
      before[0],
      "kube-controller-manager",
      { metadata: { annotations: { revision: "2" } }, status: { replicas: 2 } },
      "status",
    );

    const preview = await previewUndo(lsp);
    expect(preview).toMatchObject({
      mustAsk: true,
      button: "Undo",
      question: expect.stringMatching(/^Undo the apply of 3 objects/),
    });
    expect(preview.details.join("\n")).toMatch(/It leaves ConfigMap\/new .* in place/);
    expect(linesOf(preview.plan)).toContain('    ~ kept | "3" → "1"');
    expect(await lsp.commit(preview)).toMatchObject({ outcome: "done", canUndo: false });
    expect(await valuesOf()).toEqual(values);
    expect(leaksIn(lsp.transcript)).toEqual([]);
    expect((await previewUndo(lsp)).message).toContain("There is nothing to undo");
  },
);

test("undo is refused once someone else has written, also after its preview, and in another context", async ({
  box,
  startLsp,
}) => {
  await box.apply(deployment(), "ci");
  const lsp = await startLsp({ fieldManager: "ci" });
  await applied(box, lsp, deployment({ image: "example.com/web:2" }));
  const preview = await previewUndo(lsp);
  await box.kubectl("label deployment/web team=shop");
  expect((await lsp.commit(preview)).written).toBe(0);
  expect((await previewUndo(lsp)).message).toMatch(/^"kubectl-label" has written Deployment\/web .* since/);
  await lsp.configure({ fieldManager: "ci", context: "viewer" });
  expect((await previewUndo(lsp)).message).toContain("There is nothing to undo");
  expect(imageOf(await box.live(deployment()))).toBe("example.com/web:2");
});

test("undo gives back a value that was taken over, and says who owns it then", async ({ box, startLsp }) => {
  await box.apply(deployment(), "ci");
  await box.autoscale(deployment(), 10);
  const lsp = await startLsp({ fieldManager: "ci" });
  await lsp.open(box.write("app.yaml", deployment()), box.read("app.yaml"));
  await lsp.commit(await lsp.preview("app.yaml", { verb: "apply", force: [".spec.replicas"] }));
  const preview = await previewUndo(lsp);
  expect(preview.details.join()).toContain('"ci" goes on owning what it took from "kube-controller-manager"');
  await lsp.commit(preview);
  expect([(await box.live(deployment())).spec.replicas, await box.owners(deployment(), "spec", "replicas")]).toEqual([
    10,
    ["ci"],
  ]);
});
