import { beforeEach, describe, expect, test } from "vitest";
import { settle } from "../../support/fake-clock";
import { MemoryEditor, MOMENT_MS } from "../../support/memory-editor";
import { configMap } from "../../support/objects";
import { writeFiles } from "../../support/process";

const MAP = configMap({ level: "info" });
const CONFLICT = ["6 conflict"];
const LOOKING_UP = ["4 unknown"];

let editor: MemoryEditor;
beforeEach(() => {
  editor = new MemoryEditor();
  editor.staging.store.apply(configMap({ level: "debug" }), "oncall");
});

const lookedUp = () => editor.staging.requestsLike({ verb: "list", kind: "ConfigMap" }).map(({ name }) => name);
const watched = () => editor.staging.openWatches.filter(({ kind }) => kind === "ConfigMap").map(({ name }) => name);

describe("a state", () => {
  test.each([
    ["an edit", () => editor.replace("map.yaml", "info", "debug")],
    ["a watch event", () => editor.staging.store.delete(MAP)],
    ["another context", () => editor.configure({ context: "prod" })],
    ["another manager", () => editor.workspace.sessionOf(editor.uri("map.yaml"))!.predictAs({ manager: "oncall" })],
  ])("keeps its answers after %s, which makes a new one", async (_name, change) => {
    await editor.open("map.yaml", MAP);
    const before = editor.workspace.state;
    const file = { ...before.files.get(editor.uri("map.yaml")) };
    change();
    await editor.clock.advance(MOMENT_MS);
    expect([editor.brief("map.yaml", before), editor.brief("map.yaml")]).toEqual([CONFLICT, []]);
    expect([before.files.get(editor.uri("map.yaml")), before.settings.context]).toEqual([file, undefined]);
  });

  test("keeps a file that is closed later, and shares those that an edit does not touch", async () => {
    for (const name of ["a.yaml", "b.yaml", "c.yaml"]) await editor.open(name, MAP);
    const before = editor.workspace.state.files;
    editor.replace("a.yaml", "info", "debug");
    editor.close("b.yaml");
    const { files } = editor.workspace.state;
    expect([before.size, files.size]).toEqual([3, 2]);
    expect(files.get(editor.uri("c.yaml"))).toBe(before.get(editor.uri("c.yaml")));
  });
});

describe("opening", () => {
  test("shows an object as unknown until the cluster has answered", async () => {
    const answer = editor.staging.hold({ kind: "ConfigMap" });
    await editor.open("map.yaml", MAP);
    expect([editor.brief("map.yaml"), editor.status("map.yaml").state]).toEqual([LOOKING_UP, "loading"]);
    answer();
    await settle();
    expect([editor.brief("map.yaml"), editor.status("map.yaml").state]).toEqual([CONFLICT, "problems"]);
  });

  test("other YAML sends no request", async () => {
    await editor.open("compose.yaml", "services: {}\n");
    await editor.clock.advance(60_000);
    expect([editor.brief("compose.yaml"), editor.staging.requests]).toEqual([[], []]);
  });

  test("a manifest sends none while connect is never", async () => {
    editor.configure({ connect: "never" });
    await editor.open("map.yaml", MAP);
    await editor.clock.advance(60_000);
    expect([editor.status("map.yaml").state, editor.staging.requests]).toEqual(["unknown", []]);
  });
});

describe("typing", () => {
  test("is answered at once and with no request, even through text that cannot be read", async () => {
    await editor.open("map.yaml", MAP);
    const requests = [...editor.staging.requests];
    const answers = [
      ["info", "debug"],
      ["debug", '"war'],
      ['"war', '"warn"'],
    ].map(([old, text]) => {
      editor.replace("map.yaml", old, text);
      return editor.brief("map.yaml");
    });
    await editor.clock.advance(5000);
    expect(answers).toEqual([[], [expect.stringContaining("invalid")], CONFLICT]);
    expect([editor.staging.requests, watched()]).toEqual([requests, ["settings"]]);
  });

  test("a new name looks it up only after a pause, and lets go of the old one", async () => {
    editor.staging.store.apply(configMap({ level: "debug" }, "settings-eu"), "oncall");
    await editor.open("map.yaml", MAP);
    for (const [old, name] of [
      ["settings", "settings-e"],
      ["settings-e", "settings-eu"],
    ]) {
      editor.replace("map.yaml", old, name);
      await editor.clock.advance(499);
    }
    expect([lookedUp(), editor.brief("map.yaml")]).toEqual([["settings"], LOOKING_UP]);
    await editor.clock.advance(1);
    expect([lookedUp(), editor.brief("map.yaml")]).toEqual([["settings", "settings-eu"], CONFLICT]);
    expect(watched()).toEqual(["settings-eu"]);
  });

  describe("in a large document", () => {
    const version = (state = editor.workspace.state) => state.files.get(editor.uri("large.yaml"))!.version;
    beforeEach(() => editor.open("large.yaml", configMap({ level: "info", page: "x".repeat(60_000) })));

    test("is read once, after a pause", async () => {
      editor.announced.length = 0;
      editor.replace("large.yaml", "info", "de");
      await editor.clock.advance(299);
      editor.replace("large.yaml", "level: de", "level: debug");
      await editor.clock.advance(299);
      expect([version(), editor.announced]).toEqual([1, []]);
      await editor.clock.advance(1);
      expect([version(), editor.announced]).toEqual([3, [{ name: "large.yaml", findings: [] }]]);
    });

    test("does not keep a request waiting", () => {
      editor.replace("large.yaml", "info", "debug");
      const state = editor.workspace.freshState();
      expect([version(state), editor.brief("large.yaml", state)]).toEqual([2, []]);
    });

    test("holds back findings that would be drawn for the older text", async () => {
      editor.announced.length = 0;
      editor.replace("large.yaml", "\ndata:", "\n# A new line.\ndata:");
      editor.staging.store.apply(configMap({ level: "warn" }), "oncall");
      await editor.clock.advance(1000);
      expect(editor.announced).toEqual([{ name: "large.yaml", findings: ["7 conflict"] }]);
    });
  });
});

describe("the cluster", () => {
  test("moves the findings of every file by a watch event, with no new request", async () => {
    for (const name of ["a.yaml", "b.yaml"]) await editor.open(name, configMap({ level: "debug" }));
    await editor.clock.advance(MOMENT_MS);
    const requests = [...editor.staging.requests];
    editor.announced.length = 0;
    for (const level of ["info", "warn", "error"]) editor.staging.store.apply(configMap({ level }), "oncall");
    await editor.clock.advance(MOMENT_MS);
    expect(editor.announced).toEqual(["a.yaml", "b.yaml"].map((name) => ({ name, findings: CONFLICT })));
    expect(editor.staging.requests).toEqual(requests);
  });

  test("that goes away makes a clean file unknown, until it is back", async () => {
    await editor.open("map.yaml", configMap({ level: "debug" }));
    expect(editor.status("map.yaml").state).toBe("clean");
    const restore = editor.staging.fail({}, "unreachable");
    editor.staging.endWatches("unreachable");
    await editor.clock.advance(MOMENT_MS);
    expect(editor.status("map.yaml").state).toBe("unknown");
    editor.staging.store.apply(configMap({ level: "warn" }), "oncall");
    restore();
    await editor.clock.advance(30_000);
    expect(editor.brief("map.yaml")).toEqual(CONFLICT);
  });

  test("of an old context never shows its late answer", async () => {
    const answer = editor.staging.hold({ kind: "ConfigMap" });
    await editor.open("map.yaml", MAP);
    expect(lookedUp()).toEqual(["settings"]);
    editor.configure({ context: "prod" });
    await settle();
    answer();
    await editor.clock.advance(60_000);
    expect(editor.status("map.yaml")).toMatchObject({ context: "prod", state: "clean" });
    expect(new Set(editor.announced.flatMap(({ findings }) => findings))).toEqual(new Set(LOOKING_UP));
    expect([editor.staging.isClosed, editor.staging.openWatches]).toEqual([true, []]);
  });

  test("changes with the kubeconfig's current context", async () => {
    await editor.open("map.yaml", MAP);
    editor.useContext("prod");
    editor.workspace.connections.review();
    await settle();
    expect(editor.status("map.yaml")).toMatchObject({ context: "prod", state: "clean" });
  });

  test("of a new context does not inherit the old one's findings while it is slow", async () => {
    await editor.open("map.yaml", MAP);
    editor.prod.hold({});
    editor.configure({ context: "prod" });
    expect(editor.brief("map.yaml")).toEqual(LOOKING_UP);
  });
});

describe("closing", () => {
  test("a file closes the watches that no other file needs", async () => {
    await editor.open("a.yaml", MAP, configMap({}, "only-a"));
    await editor.open("b.yaml", MAP);
    expect(watched()).toEqual(["settings", "only-a"]);
    editor.close("a.yaml");
    await editor.clock.advance(MOMENT_MS);
    expect(watched()).toEqual(["settings"]);
    editor.close("b.yaml");
    await editor.clock.advance(MOMENT_MS);
    expect([editor.staging.openWatches, editor.clock.pendingTimers]).toEqual([[], 0]);
  });

  test("a file in the pause after typing keeps its new name from being looked up", async () => {
    await editor.open("map.yaml", MAP);
    editor.replace("map.yaml", "settings", "other");
    editor.close("map.yaml");
    await editor.clock.advance(5000);
    expect([lookedUp(), watched()]).toEqual([["settings"], []]);
  });

  test("the workspace leaves no watch and no timer", async () => {
    await editor.open("map.yaml", MAP);
    editor.replace("map.yaml", "settings", "other");
    expect(watched()).toEqual(["settings"]);
    editor.workspace.close();
    await settle();
    expect([editor.staging.isClosed, editor.staging.openWatches, editor.clock.pendingTimers]).toEqual([true, [], 0]);
  });
});

test("an untrusted workspace checks plain files, but renders no overlay", async () => {
  editor.configure({ trusted: false });
  writeFiles(editor.root, { "base/kustomization.yaml": "resources: [map.yaml]\n", "base/map.yaml": "" });
  await editor.open("base/map.yaml", MAP);
  await editor.open("map.yaml", MAP);
  expect(editor.status("base/map.yaml")).toMatchObject({ state: "unknown", source: undefined });
  expect(editor.status("base/map.yaml").details.join()).toContain("Trust the workspace");
  expect(editor.brief("map.yaml")).toEqual(CONFLICT);
});
