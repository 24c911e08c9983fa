import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { diagnosticsOf } from "../../../server/src/features/diagnostics";
import { MemoryEditor, MOMENT_MS } from "../../support/memory-editor";
import { configMap } from "../../support/objects";
import { eventually, writeFiles } from "../../support/process";

// It puts out the one resource. A build in a temporary copy waits until the test lets it go on.
const kustomizeIn = (root: string) => `#!/bin/sh
while [ "$2" != "${root}/app" ] && [ ! -e "${root}/go" ] && [ -d "${root}" ]; do sleep 0.02; done
cat "$2/map.yaml"
`;

test.skipIf(process.platform === "win32")(
  "a finding is shown before its line is traced, and only once after",
  async () => {
    const editor = new MemoryEditor();
    const { root, workspace } = editor;
    const text = stringify(configMap({ level: "info" }));
    writeFiles(root, {
      kustomize: kustomizeIn(root),
      "app/kustomization.yaml": "resources: [map.yaml]",
      "app/map.yaml": text,
    });
    editor.staging.store.apply(configMap({ level: "debug" }), "oncall");
    editor.configure({ kustomizePath: join(root, "kustomize") });
    const shown = () => ({
      messages: diagnosticsOf(workspace.state.files.get(editor.uri("app/map.yaml"))!, workspace.state.commandScope).map(
        ({ message, details }) => ((message + details).includes("Still looking") ? "likely" : "traced"),
      ),
      state: editor.status("app/map.yaml").state,
    });

    await editor.open("app/map.yaml", text);
    await eventually(async () => {
      await editor.clock.advance(0);
      expect(editor.announced.at(-1)?.findings).toEqual(["6 conflict"]);
    });
    expect(shown()).toEqual({ messages: ["likely"], state: "loading" });

    writeFiles(root, { go: "" });
    await workspace.settledState(editor.uri("app/map.yaml"));
    expect(shown()).toMatchObject({ messages: ["traced"] });

    editor.announced.length = 0;
    editor.staging.store.apply(configMap({ level: "warn" }), "oncall");
    await editor.clock.advance(MOMENT_MS);
    expect([editor.announced.length, shown().messages]).toEqual([1, ["traced"]]);
  },
);
