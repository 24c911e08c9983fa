// Deploys objects, edits each once per round, and holds a check with read access alone against the server's dry run.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { parseAllDocuments } from "yaml";

import { checkItems } from "../../server/src/check/run";
import { chooseContext, loadKubeconfig } from "../../server/src/cluster/kubeconfig/kubeconfig";
import { LiveCluster } from "../../server/src/cluster/live/live-cluster";
import { itemsIn } from "../support/in-memory";
import { eventually, run } from "../support/process";
import type { Sandbox } from "../support/sandbox";
import { Dice } from "../upgrades/dice";
import { edited, type Published } from "./edits";

export const OWN_OBJECTS = "test/refusals/objects.yaml";

export interface Options {
  files: string[];
  seed: number;
  edits: number;
  /** Lets a test damage what the prediction reads, to show that the comparison can fail. */
  tamper?: (viewer: LiveCluster) => void;
}

/** The lists hold one line for each edit. */
export interface Tally {
  edits: number;
  refused: number;
  predicted: number;
  unchanged: number;
  unknown: number;
  /** Edits that read as an update, although the server drops their field because its feature gate is off. */
  dropped: number;
  falseAlarms: string[];
  missed: string[];
  /** The server accepts the edit, but the check says `unchanged` of a change, or the other way round. */
  wrongVerdicts: string[];
}

/** What the server does with an object. With no key, it has stopped at a conflict. */
interface Answer {
  refusal?: string;
  isAccepted?: true;
  result?: any;
}

const WAYS = ["server-side", "create", "client-side"] as const;
/** The ways take turns like this, since kubectl needs ten times as long as the others. */
const TURNS = [0, 1, 2, 0, 1, 0, 0, 1, 0, 0];
/** Fields that 1.29 or 1.34 publishes, and drops by default. */
const BEHIND_A_GATE =
  /LabelKeys|clusterTrustBundle|podCertificate|fileKeyRef|hostUsers|hostnameOverride|resizePolicy|procMount|[cC]laims|stopSignal|sleep|restartPolicy(Rules| =)|AttributesClassName|tolerance|nodeAllocatable|rollingUpdate.maxUnavailable|volumes\.\d\.image/;
const isDefinition = ({ kind }: any) => kind === "CustomResourceDefinition";
/** For a List, kubectl would validate by itself, and more strictly than the server. */
const list = (items: any[]) => items.map((item) => JSON.stringify(item)).join("\n");
const idOf = ({ kind, metadata }: any) => `${kind}/${metadata.name}`;

function objectsIn(files: string[]): any[] {
  const documents = files.flatMap((file) => parseAllDocuments(readFileSync(file, "utf8"), { version: "1.1" }));
  // Nothing here serves a webhook or an API that an object would call for.
  const isCalled = (object: any) =>
    /^(APIService|MutatingWebhookConfiguration|ValidatingAdmissionPolicy)/.test(object.kind) ||
    (object.kind === "ValidatingWebhookConfiguration" && object.metadata.name !== "guard");
  const all = documents.flatMap((document) => document.toJS() ?? []).filter((object) => !isCalled(object));
  return [...new Map(all.map((object) => [idOf(object), object])).values()];
}

/** A CRD's name follows from its group. */
function renamed(object: any, suffix: string): any {
  const copy = structuredClone(object);
  if (isDefinition(copy)) copy.spec.group = `${suffix}.${copy.spec.group}`;
  copy.metadata.name = isDefinition(copy)
    ? `${copy.spec.names.plural}.${copy.spec.group}`
    : `${copy.metadata.name}-${suffix}`;
  // A node port or an address can be given out only once.
  for (const port of copy.kind === "Service" ? (copy.spec.ports ?? []) : []) delete port.nodePort;
  return copy;
}

async function publishedFor(box: Sandbox, objects: any[]): Promise<Published[]> {
  const documents = new Map<string, any>();
  for (const { apiVersion } of objects) {
    const path = `/openapi/v3/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}`;
    if (!documents.has(apiVersion)) documents.set(apiVersion, (await box.api.must("GET", path)).components.schemas);
  }
  return objects.map(({ apiVersion, kind }) => {
    const definitions = documents.get(apiVersion);
    const isKind = (schema: any) => schema["x-kubernetes-group-version-kind"]?.some((type: any) => type.kind === kind);
    return { definitions, root: Object.values(definitions).find(isKind) };
  });
}

async function askServerSide(box: Sandbox, object: any): Promise<Answer> {
  const url = `${await box.urlOf(object)}?dryRun=All&fieldValidation=Strict&fieldManager=ci`;
  const { status, body } = await box.api.send("PATCH", url, object, "apply");
  return status === 409 ? {} : status < 300 ? { isAccepted: true, result: body } : { refusal: body.message };
}

/** kubectl goes on after an object that is refused, but prints no object if it has met one. */
async function askKubectl(box: Sandbox, objects: any[], areAsDeployed: boolean): Promise<Answer[]> {
  const args = ["apply", "--dry-run=server", "--field-manager=ci", "-f-"];
  if (areAsDeployed) {
    const { items } = JSON.parse(await box.kubectl([...args, "--show-managed-fields", "-ojson"], list(objects)));
    return items.map((result: any) => ({ isAccepted: true, result }));
  }
  const { stdout, stderr } = await run(box.info.kubectl, args, { env: box.env, input: list(objects) });
  const accepted = stdout.split("\n").map((line) => line.replace(/^(\w+)[^/]*(\S+) .*/, "$1$2"));
  return objects.map((object) => {
    if (accepted.includes(idOf(object).toLowerCase())) return { isAccepted: true };
    const isAbout = (text: string) => text.includes(`"${object.metadata.name}"`) && text.includes(object.kind);
    return {
      refusal:
        stderr
          .split(/^(?=Error|error)/m)
          .find(isAbout)
          ?.slice(-400) ?? "kubectl refuses it",
    };
  });
}

/** The values and their owners, without what any write or any controller changes. */
function contentOf({ metadata, ...rest }: any, isCustom: boolean): any {
  const owners = (metadata.managedFields ?? [])
    .filter(({ manager }: any) => manager === "ci")
    .map(({ manager, fieldsV1 }: any) => [manager, fieldsV1]);
  const content = {
    ...rest,
    status: undefined,
    metadata: { ...metadata, managedFields: owners, resourceVersion: undefined, generation: undefined },
  };
  if (isCustom) return content;
  // A dry run gives back an empty list as it was sent, where the stored object has none.
  return JSON.parse(
    JSON.stringify(content, (_key, value) =>
      value === null || (Array.isArray(value) && value.length === 0) ? undefined : value,
    ),
  );
}

export async function runRefusals(box: Sandbox, { files, seed, edits, tamper }: Options): Promise<Tally> {
  const all = objectsIn(files);
  // Only a small CRD that has no objects here is itself edited.
  const isInstalled = (crd: any) =>
    JSON.stringify(crd).length > 2000 || all.some(({ kind }) => kind === crd.spec.names.kind);
  const installed = all.filter((object) => isDefinition(object) && isInstalled(object));
  const originals = all.filter((object) => !installed.includes(object));
  for (const crd of installed)
    await box.api.install({
      ...crd,
      spec: { ...crd.spec, conversion: undefined, versions: crd.spec.versions.filter(({ served }: any) => served) },
    });
  for (const name of new Set(originals.flatMap(({ metadata }) => metadata.namespace ?? [])))
    await box.api.createNamespace(name);
  const objects = Object.fromEntries(
    WAYS.map((way, index) => [
      way,
      originals.map((object) => renamed(object, `${"snc"[index]}${box.namespace.slice(-3)}`)),
    ]),
  );
  await box.kubectl("apply --server-side --field-manager=ci -f-", list(objects["server-side"]));
  await box.kubectl("apply --field-manager=ci -f-", list(objects["client-side"]));
  const deployed = [...objects["server-side"], ...objects["client-side"]];
  for (const crd of deployed.filter(isDefinition))
    await eventually(() => box.kubectl(`wait --for=condition=Established crd/${crd.metadata.name}`));
  const live = new Map(
    await Promise.all(deployed.map(async (object) => [idOf(object), await box.live(object)] as const)),
  );
  const published = await publishedFor(box, originals);

  const viewer = new LiveCluster(chooseContext(loadKubeconfig([box.kubeconfig]), "viewer"), { env: box.env });
  tamper?.(viewer);
  const dice = new Dice(`refusals ${seed}`);
  const tally: Tally = {
    edits: 0,
    refused: 0,
    predicted: 0,
    unchanged: 0,
    unknown: 0,
    dropped: 0,
    falseAlarms: [],
    missed: [],
    wrongVerdicts: [],
  };
  for (let round = 0; tally.edits < edits; round++) {
    const way = WAYS[TURNS[round % TURNS.length]];
    // The first rounds leave the objects as they are.
    const changes = objects[way].map((object, index) =>
      round < WAYS.length ? { object, what: "as it is" } : edited(object, published[index], dice),
    );
    const sent = changes.map(({ object }) => object);
    const options = { flags: { manager: "ci" }, settings: {}, mode: way === "create" ? "server-side" : way } as const;
    const [checked, answers] = await Promise.all([
      checkItems(viewer, itemsIn(list(sent)), options),
      way === "client-side"
        ? askKubectl(box, sent, round < WAYS.length)
        : Promise.all(sent.map((object) => askServerSide(box, object))),
    ]);
    for (const [index, { refusal, isAccepted, result }] of answers.entries()) {
      if ((refusal === undefined && !isAccepted) || tally.edits === edits) continue;
      const { analysis } = checked[index];
      const { verdict = "invalid", findings = [] } = analysis ?? {};
      const edit = `${way} ${idOf(sent[index])} ${changes[index].what}`;
      if (round >= WAYS.length) tally.edits++;
      if (verdict === "unknown") tally.unknown++;
      if (refusal !== undefined) {
        tally.refused++;
        if (verdict === "invalid") tally.predicted++;
        else
          tally.missed.push(
            `${edit}: ${verdict}, but ${refusal
              .replace(/^.*? is invalid: /s, "")
              .replace(/\s+/g, " ")
              .slice(0, 240)}`,
          );
      } else if (verdict === "invalid") tally.falseAlarms.push(`${edit}: ${findings[0]?.message}`);
      else if (way !== "create" && result && verdict !== "unknown") {
        const isCustom = installed.some(({ spec }) => spec.names.kind === result.kind);
        const isUnchanged = isDeepStrictEqual(contentOf(result, isCustom), contentOf(live.get(idOf(result)), isCustom));
        if (isUnchanged) tally.unchanged++;
        if (isUnchanged && verdict === "update" && BEHIND_A_GATE.test(edit)) tally.dropped++;
        else if (isUnchanged !== (verdict === "unchanged" && findings.length === 0))
          tally.wrongVerdicts.push(`${edit}: ${verdict} ${findings[0]?.message ?? ""}`);
      }
    }
  }
  viewer.close();
  return tally;
}
