import { beforeEach, describe, expect, test } from "vitest";
import { settle } from "../../support/fake-clock";
import { MemoryEditor, MOMENT_MS } from "../../support/memory-editor";
import { configMap, deployment } from "../../support/objects";
import { raceWith } from "../../support/operations";

let editor: MemoryEditor;
beforeEach(async () => {
  editor = new MemoryEditor();
  editor.staging.store.apply(deployment(), "ci");
  await editor.open("web.yaml", deployment({ replicas: 3 }));
});

const writes = () => [editor.staging, editor.prod].flatMap((cluster) => cluster.requestsLike({ verb: "write" }));
const CHANGES: [string, () => unknown][] = [
  ["the text", () => editor.replace("web.yaml", "replicas: 3", "replicas: 4")],
  ["the context", () => editor.configure({ context: "prod" })],
  ["the manager", () => editor.configure({ fieldManager: "other" })],
];

describe("a confirmation", () => {
  // No prediction gives a warning, so one shows that the server's answer is in place.
  const CONFIRMED = ["6 server-warning"];
  beforeEach(() => {
    editor.staging.intercept({ verb: "dry-run" }, async (_request, proceed) => ({
      ...(await proceed()),
      warnings: ["spec.replicas: too few"],
    }));
  });

  test("outlasts time, a new status and an edit of another document", async () => {
    await editor.open("two.yaml", deployment({ replicas: 3 }), configMap({ level: "info" }));
    await editor.confirm("two.yaml");
    editor.staging.store.patch(deployment(), "kcm", { status: { replicas: 2 } }, "status");
    editor.replace("two.yaml", "level: info", "level: debug");
    await editor.clock.advance(120_000);
    expect(editor.brief("two.yaml")).toEqual(CONFIRMED);
  });

  test.each([
    ...CHANGES,
    ["the live object", () => editor.staging.store.patch(deployment(), "other", { spec: { paused: true } })],
    ["the object's existence", () => editor.staging.store.delete(deployment())],
  ])("ends with a change of %s", async (_name, change) => {
    expect(await editor.confirm("web.yaml")).toMatchObject({ ok: true });
    expect(editor.brief("web.yaml")).toEqual(CONFIRMED);
    change();
    await editor.clock.advance(MOMENT_MS);
    expect(editor.brief("web.yaml")).not.toContain(CONFIRMED[0]);
  });

  test.each(CHANGES)("is dropped if %s changes before the answer", async (_name, change) => {
    const confirmation = editor.confirm("web.yaml");
    editor.staging.intercept({ verb: "get" }, (_request, proceed) => Promise.resolve(change()).then(proceed), 1);
    expect(await confirmation).toMatchObject({ ok: false });
    await editor.clock.advance(MOMENT_MS);
    expect(editor.staging.requestsLike({ verb: "dry-run" })).not.toEqual([]);
    expect(editor.announced.flatMap(({ findings }) => findings)).not.toContain(CONFIRMED[0]);
  });
});

describe("a preview", () => {
  test("is written by its commit, and only once", async () => {
    const preview = await editor.preview("web.yaml");
    expect(writes()).toEqual([]);
    expect(await editor.commit(preview)).toMatchObject({ outcome: "done" });
    expect(await editor.commit(preview)).toMatchObject({ outcome: "stopped" });
    expect([writes().length, editor.staging.store.live(deployment()).spec.replicas]).toEqual([1, 3]);
  });

  test.each([
    ...CHANGES,
    ["the kubeconfig's current context", () => editor.useContext("prod")],
    ["the connect setting", () => editor.configure({ connect: "never" })],
    ["the workspace's trust", () => editor.configure({ trusted: false })],
    ["the latest preview", () => editor.preview("web.yaml")],
  ])("is cancelled by a change of %s", async (_name, change) => {
    const preview = await editor.preview("web.yaml");
    expect(preview).toMatchObject({ kind: "preview", id: expect.any(Number) });
    await change();
    expect([(await editor.commit(preview)).outcome, writes()]).toEqual(["stopped", []]);
  });

  test("of a large document is cancelled by an edit that has not been read yet", async () => {
    await editor.open("large.yaml", configMap({ level: "info", page: "x".repeat(60_000) }));
    const preview = await editor.preview("large.yaml");
    editor.replace("large.yaml", "info", "debug");
    expect([(await editor.commit(preview)).outcome, writes()]).toEqual(["stopped", []]);
  });

  test("of several objects stops being written when the context is switched", async () => {
    await editor.open("maps.yaml", configMap({}, "a"), configMap({}, "b"));
    const preview = await editor.preview("maps.yaml");
    raceWith(editor.staging, "write", () => editor.configure({ context: "prod" }));
    expect([(await editor.commit(preview)).outcome, writes().map(({ name }) => name)]).toEqual(["stopped", ["a"]]);
  });

  test("asks for the first write to a server, and not for the next clean update", async () => {
    const first = await editor.preview("web.yaml");
    await editor.commit(first);
    editor.replace("web.yaml", "replicas: 3", "replicas: 4");
    const second = await editor.preview("web.yaml");
    editor.prod.store.apply(deployment(), "ci");
    editor.configure({ context: "prod" });
    const elsewhere = await editor.preview("web.yaml");
    expect([first, second, elsewhere].map(({ mustAsk }) => mustAsk)).toEqual([true, false, true]);
  });

  test("in a protected context is written only with its name typed", async () => {
    editor.configure({ protectedContexts: ["stag*"] });
    const outcomes = [];
    for (const typed of [undefined, "prod", "staging"])
      outcomes.push((await editor.commit(await editor.preview("web.yaml"), typed)).outcome);
    expect([outcomes, writes().length]).toEqual([["stopped", "stopped", "done"], 1]);
  });

  test("that a conflict stops names the text that forces it", async () => {
    editor.staging.store.autoscale(deployment(), 10);
    const { kind, conflicts } = await editor.preview("web.yaml");
    expect([kind, conflicts.length]).toEqual(["refused", 1]);
    await editor.commit(await editor.preview("web.yaml", { verb: "apply", force: [conflicts[0].force] }));
    await editor.clock.advance(MOMENT_MS);
    expect([editor.staging.store.live(deployment()).spec.replicas, editor.brief("web.yaml")]).toEqual([3, []]);
  });
});

test.each([
  { verb: "apply" },
  { verb: "migrate" },
  { verb: "release", field: ".spec.replicas" },
  { verb: "retire", manager: "ci", into: "other" },
] as const)("an untrusted workspace gets no $verb", async (operation) => {
  expect(editor.status("web.yaml").canApply).toBe(true);
  editor.configure({ trusted: false });
  await settle();
  await expect(editor.preview("web.yaml", operation)).rejects.toThrow("untrusted");
  expect([editor.status("web.yaml").canApply, editor.staging.requests.filter(({ body }) => body)]).toEqual([false, []]);
});
