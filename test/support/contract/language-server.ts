import { LspClient, RESOLVES_EDITS } from "../lsp-client";
import { deployment } from "../objects";
import type { Sandbox } from "../sandbox";
import { shapeOf } from "./contract";

const FILE = "web.yaml";
const PROVIDERS = ["hoverProvider", "inlayHintProvider", "codeActionProvider"];

/** What docs/editor.md promises, as a client without the VS Code extension's commands sees it. */
export async function languageServerFacts(cli: string, box: Sandbox): Promise<string[]> {
  await box.apply(deployment(), "ci");
  await box.autoscale(deployment(), 10);
  const place = { cwd: box.cwd, env: box.env, cli };
  const lsp = await LspClient.start(place, { fieldManager: "ci" }, { capabilities: RESOLVES_EDITS });
  try {
    const report = await lsp.open(FILE, box.read(box.write(FILE, deployment())));
    const { version, diagnostics } = lsp.published.at(-1);
    const [{ code, codeDescription }] = diagnostics;
    const help = new URL(codeDescription.href);
    const [fix] = await lsp.actions(FILE, "replicas");
    return [
      ...shapeOf("fieldwise/check", report),
      ...PROVIDERS.filter((name) => lsp.transcript.includes(`"${name}":`)).map((name) => `the server is a ${name}`),
      `the diagnostics are of version ${version}`,
      `a diagnostic has the code ${code}, and links to ${help.protocol} ${help.pathname.split("/").at(-1)}${help.hash}`,
      `a hover is a ${typeof (await lsp.hover(FILE, "replicas"))}`,
      ...(await lsp.hints(FILE)).map((hint) => `a hint stands on line ${parseInt(hint)}`),
      `the edit of a listed fix is ${typeof fix.edit}`,
      `the edit of a resolved fix is an ${typeof (await lsp.request("codeAction/resolve", fix)).edit}`,
    ];
  } finally {
    await lsp.stop();
  }
}
