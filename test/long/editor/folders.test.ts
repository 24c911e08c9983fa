import { join } from "node:path";
import { stringify } from "yaml";
import { editorSuite, test } from "../../support/editor-suite";
import { configMap } from "../../support/objects";
import { writeFiles } from "../../support/process";
import type { Sandbox } from "../../support/sandbox";

const setFolders = ({ home }: Sandbox, ...names: string[]) =>
  writeFiles(home, { "all.code-workspace": JSON.stringify({ folders: names.map((path) => ({ path })) }) });

const suite = editorSuite(async (box) => {
  await box.apply(configMap({ level: "debug" }), "ci");
  box.write("settings.yaml", configMap({ level: "info" }));
  writeFiles(box.home, {
    "other/README.md": "",
    "added/.fieldwise.yaml": "sources:\n  - { files: ., manager: stated-in-added }\n",
    "added/extra.yaml": stringify(configMap({ level: "info" })),
  });
  // With only one folder, VS Code would restart the extension when a second is added.
  setFolders(box, "manifests", "other");
  return { workspace: join(box.home, "all.code-workspace") };
});

test("a folder that is added to the workspace is noticed", async () => {
  const { editor, box } = suite;
  await editor.open("settings.yaml");
  await editor.shows("no conflicts", "admin · ci");
  setFolders(box, "manifests", "other", "added");
  await editor.page.locator(".explorer-folders-view .monaco-list-row", { hasText: "added" }).waitFor();
  await editor.open("../added/extra.yaml");
  await editor.shows("1 conflict", "admin · stated-in-added");
});
