import { expect, onTestFinished } from "vitest";
import { editorSuite, test } from "../support/editor-suite";
import { configMap, deployment } from "../support/objects";
import { eventually } from "../support/process";

const suite = editorSuite(async (box) => {
  box.write("web.yaml", deployment());
  await box.apply(deployment(), "ci");
  await box.kubectl("set image deployment/web web=example.com/web:hotfix");
  box.write("api.yaml", deployment({ name: "api" }));
  await box.apply(deployment({ name: "api" }), "ci");
  for (const name of ["flags", "limits"]) await box.kubectl("apply -f -", configMap({ level: "info" }, name));
  await box.apply(configMap({ region: "eu" }), "old-ci");
  await box.apply(configMap({ region: "eu" }), "ci");
}, "orders");

const pane = () => suite.editor.page.locator(".part.sidebar");
const treeRow = (text: string | RegExp) => pane().locator(".monaco-list-row", { hasText: text }).first();

async function clickAction(row: string, action: string) {
  await treeRow(row).hover();
  await treeRow(row).getByRole("button", { name: action }).click();
}

test("a fight becomes a warning on its line, and the hover tells its changes", async () => {
  const { editor, box } = suite;
  const api = deployment({ name: "api" });
  await editor.open("api.yaml");
  await editor.status("unchanged").waitFor();
  for (let round = 0; round < 2; round++) {
    await box.autoscale(api, 10);
    await box.kubectl("apply --server-side --force-conflicts --field-manager=ci -f api.yaml");
  }
  await editor.squiggles("warning").waitFor();
  await editor.status("1 contested field").waitFor();
  const hover = await editor.hover("replicas", "Recent changes");
  expect(hover).toContain("keeps changing owner");
  expect(hover.match(/10 → 2, from kube-controller-manager \(scale\) to ci/g)).toHaveLength(2);
  await editor.screenshot("contested");
});

test("the Cluster view shows the scan, opens a source line or a live object, and runs a remedy", async () => {
  const { editor, box } = suite;
  await editor.showViews("Cluster");
  await pane().getByText("5 objects: 1 hand edit, 1 stale manager, 2 client-side objects").waitFor();
  await treeRow("kubectl-set1 object of ci").waitFor();
  await treeRow(/^image/).click();
  await editor.page.locator(".tab.active", { hasText: "web.yaml" }).waitFor();
  await editor.page.locator(".statusbar-item", { hasText: "Ln 17," }).waitFor();
  await editor.status("1 conflict").waitFor();
  await editor.lens("1 conflict as ci").waitFor();
  await editor.screenshot("cluster");

  await treeRow("flags").click();
  await eventually(async () => expect(await editor.text()).toMatch(/data:\W+kubectl-client-side-apply\n +level: info/));
  await clickAction("web", "Show Live Object");
  await eventually(async () => expect(await editor.text()).toContain("kind: Deployment"));
  await treeRow(/^ci3 objects/).click();
  await treeRow(/^api/).waitFor();
  await editor.useTheme("Light Modern");
  await editor.screenshot("cluster-light");
  await editor.useTheme("Dark Modern");

  await clickAction("kubectl-client-side-apply", "Preview the Remedy");
  await editor.page.locator(".quick-input-title", { hasText: "Migrate to server-side apply" }).waitFor();
  await editor.page.keyboard.type("pipeline\n");
  await editor.dialog.waitFor();
  await editor.screenshot("cluster-remedy");
  expect(await editor.answer("Migrate")).toMatch(/Migrate 2 objects in orders in context "admin"[^]*No value changes/);
  await pane().getByText("5 objects: 1 hand edit, 1 stale manager.").waitFor();
  expect(await box.owners(configMap({}, "limits"))).toEqual(["pipeline"]);
});

test("another namespace can be chosen, and another context replaces the rows", async () => {
  const { editor } = suite;
  await editor.showViews("Cluster");
  await treeRow("old-ci").waitFor();
  await editor.clickInTitle("Cluster", "Scan a Namespace or the Cluster");
  await editor.row("kube-node-lease").click();
  await pane()
    .getByText(/Namespace kube-node-lease .* 0 objects: no findings/)
    .waitFor();
  await editor.switchContext("viewer");
  onTestFinished(() => editor.followKubeconfig());
  await pane().getByText('Namespace orders in context "viewer"').waitFor();
  await treeRow(/^old-ci.*read-only/).hover();
  expect(await treeRow("old-ci").getByRole("button", { name: "Preview the Remedy" }).count()).toBe(0);
});
