import { join } from "node:path";
import { expect } from "vitest";
import { codeBlocks, install } from "../../support/docs";
import { test } from "../../support/fixtures";
import { mustRun, writeFiles } from "../../support/process";
import { neovimProgram, orSkip } from "../../support/programs";
import { exampleText, playStory } from "../../support/story";

const SESSION = `
vim.cmd.edit("web.yaml")
local function await(what, condition) assert(vim.wait(60000, condition), what) end
await("a conflict", function() return #vim.diagnostic.get(0, { severity = "ERROR" }) > 0 end)
local found = vim.diagnostic.get(0)[1]
vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
await("a hint", function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 end)
local hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1].inlay_hint.label

vim.cmd.normal("K")
await("a hover", function() return #vim.api.nvim_list_wins() > 1 end)
local hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.api.nvim_list_wins()[2]), 0, -1, false)

vim.ui.select = function(actions, _, choose) choose(actions[1]) end
vim.cmd.normal("gra")
await("the fix", function() return #vim.diagnostic.get(0) == 0 end)
vim.cmd.write()
io.stdout:write(vim.json.encode({ code = found.code, line = found.lnum + 1, hint = hint, hover = table.concat(hover, " ") }))
`;

test("the set-up in the docs gives Neovim the diagnostic, hint, hover and fix", async ({ box, skip }) => {
  const nvim = (await orSkip("the Neovim test", neovimProgram())) ?? skip();
  install(box);
  await playStory(box);
  box.write("web.yaml", exampleText().replace("  namespace: shop\n", ""));
  writeFiles(box.home, { "init.lua": codeBlocks("docs/editor.md", "lua")[0], "session.lua": SESSION });
  const args = [
    "--headless",
    "-u",
    join(box.home, "init.lua"),
    "-c",
    `luafile ${join(box.home, "session.lua")}`,
    "-c",
    "qall!",
  ];
  const seen = JSON.parse(await mustRun(nvim, args, { cwd: box.cwd, env: box.env }));
  expect(seen).toEqual({
    code: "conflict",
    line: 7,
    hint: "kube-controller-manager (scale)",
    hover: expect.stringContaining("a HorizontalPodAutoscaler"),
  });
  expect(box.read("web.yaml")).toContain("selector:");
  expect(box.read("web.yaml")).not.toContain("replicas");
});
