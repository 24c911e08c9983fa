import { beforeEach, expect, test } from "vitest";
import { hoverAt } from "../../../server/src/features/owners/hover";
import { MemoryEditor, MOMENT_MS } from "../../support/memory-editor";
import { configMap } from "../../support/objects";
import { leaksIn, PLANTED } from "../../support/planted";

const MAP = configMap({ level: "info" });
const MINUTE = 60_000;

let editor: MemoryEditor;
beforeEach(async () => {
  editor = new MemoryEditor();
  editor.staging.store.apply(MAP, "ci");
  await editor.open("map.yaml", MAP);
  await editor.clock.advance(MOMENT_MS);
});

/** Four handovers, with no pause between them. It ends as it began. */
async function fight(ours = MAP, theirs = configMap({ level: "debug" })): Promise<void> {
  for (let round = 0; round < 2; round++) {
    editor.staging.store.apply(theirs, "operator", { force: true });
    editor.staging.store.apply(ours, "ci", { force: true });
  }
  await editor.clock.advance(MOMENT_MS);
}

async function hover(name = "map.yaml"): Promise<string> {
  const file = editor.workspace.state.files.get(editor.uri(name))!;
  return (await hoverAt(file, { line: 6, column: 4 }, editor.clock.now(), editor.workspace.state))!.paragraphs.join(
    "\n\n",
  );
}

test("a fight is a warning on its line, although the object is as the file has it", async () => {
  await fight();
  expect(editor.brief("map.yaml")).toEqual(["6 contested"]);
  const changes = (await hover()).match(/^- .* → .*/gm)!;
  expect(changes).toHaveLength(4);
  expect(changes[0]).toMatch(/`"debug"` → `"info"`, from `operator` to `ci`$/);
});

test("the warning goes after ten quiet minutes, and the changes stay in the hover", async () => {
  await fight();
  await editor.clock.advance(9 * MINUTE);
  expect(editor.brief("map.yaml")).toEqual(["6 contested"]);
  await editor.clock.advance(MINUTE + MOMENT_MS);
  expect(editor.announced.at(-1)!.findings).toEqual([]);
  expect(await hover()).toMatch(/^Recent changes:\n- 10 minutes ago/m);
});

test("the server's confirmation does not take the warning away", async () => {
  await fight();
  await editor.confirm("map.yaml");
  expect(editor.brief("map.yaml")).toEqual(["6 contested"]);
});

test.each([
  ["the file is closed", () => editor.close("map.yaml")],
  ["the context changes", () => editor.configure({ context: "prod" })],
  ["the object is made anew", () => (editor.staging.store.delete(MAP), editor.staging.store.apply(MAP, "ci"))],
])("the history is dropped once %s", async (_name, change) => {
  await fight();
  change();
  await editor.clock.advance(MOMENT_MS);
  await editor.open("map.yaml", MAP);
  await editor.clock.advance(1000);
  expect(editor.brief("map.yaml")).toEqual([]);
  expect(await hover()).not.toContain("Recent changes");
});

test("a Secret's history has no values", async () => {
  const secret = (round: number) => ({ ...configMap({ password: btoa(PLANTED + round) }, "db"), kind: "Secret" });
  editor.staging.store.apply(secret(1), "ci");
  await editor.open("secret.yaml", secret(1));
  await editor.clock.advance(MOMENT_MS);
  await fight(secret(1), secret(2));
  const text = await hover("secret.yaml");
  expect([editor.brief("secret.yaml"), text.includes("the hidden value changed"), leaksIn(text)]).toEqual([
    ["6 contested"],
    true,
    [],
  ]);
});
