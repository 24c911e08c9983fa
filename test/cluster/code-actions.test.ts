import { expect } from "vitest";
import { CancellationTokenSource, LSPErrorCodes } from "vscode-languageserver";
import { test } from "../support/fixtures";
import { RESOLVES_EDITS } from "../support/lsp-client";
import { withVariables } from "../support/objects";
import type { Sandbox } from "../support/sandbox";

async function withConflicts(box: Sandbox, count: number): Promise<string> {
  await box.apply(withVariables(Array(count).fill("live")), "hotfix");
  box.write("web.yaml", withVariables(Array(count).fill("mine")));
  return box.read("web.yaml");
}

test("an edit is worked out when its fix is chosen, and only for the text that it was offered for", async ({
  box,
  startLsp,
}) => {
  const text = await withConflicts(box, 20);
  const [eager, lazy] = [
    await startLsp({ fieldManager: "ci" }),
    await startLsp({ fieldManager: "ci" }, { capabilities: RESOLVES_EDITS }),
  ];
  for (const lsp of [eager, lazy]) await lsp.open("web.yaml", text);
  const complete = (await eager.actions("web.yaml", "value: mine")).filter(({ edit }) => edit);
  const listed = (await lazy.actions("web.yaml", "value: mine")).filter(({ command }) => !command);
  expect(listed.map(({ title, edit }) => [title, edit])).toEqual(complete.map(({ title }) => [title, undefined]));
  const resolved = await Promise.all(listed.map((action) => lazy.request("codeAction/resolve", action)));
  expect(resolved.map(({ edit }) => edit)).toEqual(complete.map(({ edit }) => edit));

  const forAll = resolved.find(({ title }) => /live/.test(title) && title.includes("20"));
  expect(await lazy.applyEdit("web.yaml", forAll.edit)).toEqual([]);
  await expect(lazy.request("codeAction/resolve", listed[0])).rejects.toMatchObject({
    code: LSPErrorCodes.ContentModified,
  });
});

test("a request for code actions ends when it is cancelled, or when the text changes", async ({ box, startLsp }) => {
  const lsp = await startLsp({ fieldManager: "ci" });
  await lsp.open("web.yaml", await withConflicts(box, 500));
  const cancellation = new CancellationTokenSource();
  const cancelled = lsp.actions("web.yaml", "value: mine", cancellation.token);
  cancellation.cancel();
  await expect(cancelled).rejects.toMatchObject({ code: LSPErrorCodes.RequestCancelled });
  const overtaken = lsp.actions("web.yaml", "value: mine");
  void lsp.replace("web.yaml", "value: mine", "value: live");
  await expect(overtaken).rejects.toMatchObject({ code: LSPErrorCodes.ContentModified });
});
