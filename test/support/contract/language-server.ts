import { stringify } from "yaml";
import { LspClient } from "../lsp-client";
import { autoscaler, configMap, deployment } from "../objects";
import { eventually, writeFiles } from "../process";
import type { Sandbox } from "../sandbox";
import { shapeOf } from "./contract";

/** Sends every request to a built language server, in a context whose credential program asks for a sign-in. */
export async function languageServerFacts(cli: string, box: Sandbox): Promise<string[]> {
  await prepare(box);
  const settings = { fieldManager: "ci", protectedContexts: ["admin"] };
  const lsp = await LspClient.start({ cwd: box.cwd, env: box.env, cli }, settings);
  const facts: string[] = [];
  const ask = async (method: string, params: object) => {
    const answer = await lsp.request(method, params).catch((error) => ({ error: error.message }));
    facts.push(...shapeOf(method, answer));
    return answer;
  };
  try {
    await askAboutFile(lsp, box, ask);
    await askAboutOverlay(lsp, box, ask);
    await askToWrite(lsp, box, ask);
    await eventually(() => {
      if (!lsp.transcript.includes('"fieldwise/changed"')) throw new Error("fieldwise/changed was never sent.");
    });
    return [...facts, ...unaskedFacts(lsp.transcript)];
  } finally {
    await lsp.stop();
  }
}

type Ask = (method: string, params: object) => Promise<any>;

async function prepare(box: Sandbox): Promise<void> {
  await box.apply(deployment(), "ci");
  await box.autoscale(deployment(), 10);
  await box.apply(configMap({ a: "1", b: "1" }), "ci");
  await box.apply(configMap({ c: "1" }), "old-ci");
  await box.kubectl("apply -f -", configMap({ a: "1" }, "legacy"));
  box.write("web.yaml", deployment());
  box.write("base/map.yaml", configMap({ a: "1" }));
  const overlay = "resources: [../base]\n";
  writeFiles(box.cwd, {
    "base/kustomization.yaml": "resources: [map.yaml]\n",
    "prod/kustomization.yaml": overlay,
    "staging/kustomization.yaml": overlay,
  });
  const credential = JSON.stringify({ status: { token: box.info.tokens.admin } });
  writeFiles(box.home, { "bin/sign-in": `#!/bin/sh\necho "Enter the code 1234" >&2\necho '${credential}'\n` });
  await box.kubectl(
    `config set-credentials sso --exec-command=${box.home}/bin/sign-in --exec-api-version=client.authentication.k8s.io/v1beta1`,
  );
  await box.kubectl("config set-context admin --user=sso");
}

async function askAboutFile(lsp: LspClient, box: Sandbox, ask: Ask): Promise<void> {
  const uri = lsp.uri("web.yaml");
  const textDocument = { uri };
  await lsp.open("web.yaml", box.read("web.yaml"));
  await ask("fieldwise/status", { uri });
  await ask("fieldwise/contexts", {});
  await ask("fieldwise/connect", {});
  await ask("fieldwise/check", { uri });
  await ask("fieldwise/status", { uri });
  const position = lsp.positionOf("web.yaml", "replicas");
  const everything = { start: { line: 0, character: 0 }, end: { line: 100, character: 0 } };
  await ask("textDocument/hover", { textDocument, position });
  await ask("textDocument/inlayHint", { textDocument, range: everything });
  await ask("textDocument/codeLens", { textDocument });
  await ask("textDocument/codeAction", {
    textDocument,
    range: { start: position, end: position },
    context: { diagnostics: [] },
  });
  const [first] = await ask("fieldwise/objects", { uri, line: position.line });
  const object = first?.object;
  await ask("fieldwise/managers", { uri, object });
  await ask("fieldwise/reveal", { uri, object, pointer: ["spec", "replicas"] });
  await ask("fieldwise/live", { object, from: uri });
  await ask("fieldwise/live", { object, from: uri, close: true });
  await ask("fieldwise/extract", { uri, manager: "ci" });
  await ask("fieldwise/extract", { uri, manager: "nobody" });
  await ask("fieldwise/confirm", { uri });
  await ask("fieldwise/predictAs", { uri, manager: "other", mode: "forced" });
  await ask("fieldwise/check", { uri });
  await ask("fieldwise/predictAs", { uri });
  await ask("fieldwise/checkWorkspace", { uris: [uri] });
}

async function askAboutOverlay(lsp: LspClient, box: Sandbox, ask: Ask): Promise<void> {
  const uri = lsp.uri("base/map.yaml");
  await lsp.open("base/map.yaml", box.read("base/map.yaml"));
  const { sourceChoices } = await ask("fieldwise/status", { uri });
  await ask("fieldwise/chooseSource", { uri, source: sourceChoices?.[1] });
  await ask("fieldwise/check", { uri });
  await ask("textDocument/codeLens", { textDocument: { uri } });
  await lsp.close("base/map.yaml");
}

async function askToWrite(lsp: LspClient, box: Sandbox, ask: Ask): Promise<void> {
  await lsp.open("map.yaml", stringify(configMap({ a: "1", b: "1" })));
  await lsp.open("legacy.yaml", stringify(configMap({ a: "1" }, "legacy")));
  const preview = (name: string, operation: object) =>
    ask("fieldwise/preview", { targets: [{ uri: lsp.uri(name) }], operation });
  await preview("web.yaml", { verb: "diff" });
  const { conflicts } = await preview("web.yaml", { verb: "apply" });
  await ask("fieldwise/commit", { id: -1 });
  const write = async (name: string, operation: any) => {
    const { id } = await preview(name, operation);
    const { outcome } = await ask("fieldwise/commit", { id, typed: "admin" });
    if (outcome !== "done") throw new Error(`The operation ${JSON.stringify(operation)} no longer works.`);
  };
  await write("web.yaml", { verb: "apply", force: [conflicts?.[0]?.force] });
  await write("map.yaml", { verb: "retire", manager: "old-ci", into: "ci" });
  await write("legacy.yaml", { verb: "migrate" });
  // The edit follows a release only where a finding stands on the field.
  await box.apply(autoscaler(), "ci");
  await eventually(() => {
    if (!lsp.brief("web.yaml").includes("6 autoscaled")) throw new Error("The autoscaler is not seen yet.");
  });
  await write("web.yaml", { verb: "release", field: ".spec.replicas", thenRemove: true });
}

/** The capabilities that the server announced, and the notifications that it sent. */
function unaskedFacts(transcript: string): string[] {
  const messages = transcript.split(/Content-Length: \d+\r\n\r\n/).filter((text) => text.endsWith("}"));
  return messages.flatMap((text) => {
    const { method, params, result } = JSON.parse(text);
    if (result?.capabilities) return shapeOf("initialize", result);
    return method ? shapeOf(method, params) : [];
  });
}
