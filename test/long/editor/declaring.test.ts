import { existsSync } from "node:fs";
import { expect, inject } from "vitest";
import { deployChart, VALUES_AS_CONFIG_MAP, writeChart } from "../../support/charts";
import { editorSuite, test } from "../../support/editor-suite";
import { eventually } from "../../support/process";

const suite = editorSuite(async (box) => {
  writeChart(box, { mode: "calm" }, { "map.yaml": VALUES_AS_CONFIG_MAP });
  await deployChart(box, `-f ${box.write("values-prod.yaml", "mode: quiet\n")} --set build=b17`);
  box.write("values-staging.yaml", "mode: loud\n");
  return { settings: { "fieldwise.helmPath": inject("render")!.helm } };
});

test("a file of no known source offers to declare the sources, and writes them only after a yes", async () => {
  const { editor, box } = suite;
  await editor.open("values-staging.yaml");
  await editor.page.locator(".lightBulbWidget:visible").waitFor();
  await editor.page.keyboard.press("Control+.");
  await editor.page.locator(".action-widget .monaco-list-row.action", { hasText: "Declare the sources" }).waitFor();
  await editor.page.keyboard.press("Enter");
  await editor.page.locator(".monaco-dialog-box").waitFor();
  await editor.screenshot("declare-sources");
  expect(existsSync(`${box.cwd}/.fieldwise.yaml`)).toBe(false);
  const entry = "values: [ values-prod.yaml ], deployTime: [ build ]";
  expect(await editor.answer("Add")).toContain(entry);
  await eventually(() => expect(box.read(".fieldwise.yaml")).toContain(entry));
});
