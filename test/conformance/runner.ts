// Builds a case's live objects on a real API server, and holds Fieldwise's prediction against that server's dry run.
import { afterAll, beforeAll, expect, inject } from "vitest";
import { askServer, isWithin, type Truth } from "../differential/oracle";
import { startControlPlane, type ControlPlane } from "../support/control-plane";
import { LspClient } from "../support/lsp-client";
import { mustRun, writeFiles } from "../support/process";
import type { KubernetesPrograms } from "../support/programs";
import { Sandbox } from "../support/sandbox";
import { MANIFEST, readCase, type Case } from "./case";

export interface Played extends Case {
  box: Sandbox;
  /** The server's answer for each object of the manifest. */
  truths: Truth[];
}

/** The cases add webhooks and cluster roles, so they share a control plane with no other test. */
export function stageCases(programs: KubernetesPrograms | undefined): (name: string) => Promise<Played> {
  let plane: ControlPlane;
  if (programs) beforeAll(async () => void (plane = await startControlPlane(programs)));
  afterAll(() => plane?.stop());
  return async (name) => play(readCase(name), await Sandbox.create(plane, inject("render")));
}

async function play(given: Case, box: Sandbox): Promise<Played> {
  writeFiles(box.cwd, given.files);
  const place = { cwd: box.cwd, env: { ...box.env, NS: box.namespace } };
  await mustRun("bash", ["-euo", "pipefail", "setup.sh"], place);
  // Always the current kubectl, since 1.29 cannot read a file that starts in flow style.
  const read = "patch --local --type=merge -p{} -ojson --show-managed-fields -f".split(" ");
  const printed = await mustRun(inject("cluster")!.kubectl, [...read, MANIFEST], place);
  const objects = printed
    .split(/^(?=\{$)/m)
    .map((text) => JSON.parse(text))
    .flatMap((object) => (object.kind === "List" ? object.items : [object]));
  const step = {
    how: given.mode === "client-side" ? "client-side" : "apply",
    manager: given.manager,
    body: {},
  } as const;
  const truths = await Promise.all(objects.map(async (object) => askServer(box, step, object, await box.live(object))));
  return { ...given, box, truths };
}

const isClash = ({ code }: any) => code === "conflict" || code === "overwrite";
const clashesBy = (key: "path" | "line", findings: any[]) =>
  findings.filter(isClash).flatMap((finding) => finding.managers.map((name: string) => `${finding[key]} ${name}`));

function judgeObject({ name, verdict, findings }: any, { removals, ...truth }: Truth): void {
  expect(verdict.replace(/^(update|unchanged)$/, "applies"), `the verdict on ${name}`).toBe(truth.verdict);
  if (verdict === "invalid") return;
  expect(clashesBy("path", findings).sort(), `the conflicts of ${name}`).toEqual(truth.clashes.toSorted());
  if (!removals) return;
  const reported: string[] = findings.filter(({ code }: any) => code === "removal").map(({ path }: any) => path);
  // What goes with a value that is replaced whole is told by the conflict on that value.
  const told = [...reported, ...findings.filter(isClash).map(({ path }: any) => path)];
  const missed = removals.required.filter((path) => !told.some((parent) => isWithin(path, parent)));
  const invented = reported.filter((path) => !removals.allowed.includes(path));
  expect({ missed, invented }, `the removals of ${name}`).toEqual({ missed: [], invented: [] });
}

/** Requires that a report says exactly what the server does, on the lines that the case marks. */
export function judge(objects: any[], { truths, marks, expects }: Played): void {
  expect(objects.length, "the number of objects").toBe(truths.length);
  objects.forEach((object, index) => judgeObject(object, truths[index]));
  const findings = objects.flatMap((object) => object.findings);
  expect(clashesBy("line", findings).sort(), "the marked lines").toEqual(marks.toSorted());
  const found = findings.map(({ code, path }) => `${code} ${path}`);
  expect(found, "the expected findings").toEqual(expect.arrayContaining(expects));
}

/** Where a case needs the server, a prediction may be `unknown`, but may not be wrong otherwise. */
function judgePrediction(objects: any[], played: Played): void {
  if (!played.needsServer) return judge(objects, played);
  played.truths.forEach((truth, index) => {
    if (objects[index].verdict !== "unknown") judgeObject(objects[index], truth);
  });
}

/** The objects of the report. The context `viewer` may not send a dry run, so its answer is Fieldwise's own. */
export async function check({ box, manager, mode }: Played, flags = ["--context=viewer"]): Promise<any[]> {
  const asDeployer = [`--field-manager=${manager}`, ...(mode === "client-side" ? ["--client-side"] : [])];
  const { code, report, verdicts } = await box.check([MANIFEST, ...asDeployer, ...flags]);
  const fails = ["conflict", "overwrite", "invalid"].some((verdict) => verdicts.includes(verdict));
  expect(code, "the exit code").toBe(fails ? 1 : verdicts.includes("unknown") ? 2 : 0);
  return report.objects;
}

export async function judgeCommandLine(played: Played): Promise<void> {
  judgePrediction(await check(played), played);
  if (played.needsServer) judge(await check(played, ["--server"]), played);
}

export async function judgeLanguageServer(played: Played): Promise<void> {
  const { box, files, manager, mode } = played;
  const lsp = await LspClient.start(box, { context: "viewer", fieldManager: manager, applyMode: mode });
  try {
    const { objects } = await lsp.open(MANIFEST, files[MANIFEST]);
    judgePrediction(objects, played);
    const underlined = lsp.diagnostics(MANIFEST).filter(isClash);
    const reported: any[] = objects.flatMap((object: any) => object.findings).filter(isClash);
    expect(new Set(underlined.map(({ range }) => range.start.line + 1))).toEqual(
      new Set(reported.map(({ line }) => line)),
    );
  } finally {
    await lsp.stop();
  }
}
