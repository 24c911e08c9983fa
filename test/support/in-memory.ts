import { readFileSync } from "node:fs";
import { parse, stringify } from "yaml";
import { outcomeOf, type Analysis } from "../../server/src/check/analysis";
import { analyze } from "../../server/src/check/analyze";
import { itemsOf, type Item } from "../../server/src/check/check";
import type { KnownFacts } from "../../server/src/check/facts";
import { textFixes, type TextFix } from "../../server/src/check/fixes/fixes";
import { locateInText } from "../../server/src/check/report/locate";
import { kindSchemaFromCrd, kindSchemaOf, type KindSchema } from "../../server/src/fields/kind-schema";
import { withOwners } from "../../server/src/fields/managed-fields";
import type { Finding } from "../../server/src/findings/finding";
import type { ApplyOptions } from "../../server/src/managers/applier";
import type { ManifestObject } from "../../server/src/manifest/document";
import { changeObject } from "../../server/src/manifest/object-edits";
import { readManifest } from "../../server/src/manifest/manifest-file";
import { fileSource } from "../../server/src/sources/files/files";
import { DISK } from "../../server/src/system/files";

const definitions = JSON.parse(readFileSync("test/fixtures/snapshot-v1.json", "utf8")).schemas["apps/v1"];

/** As a real server published it. */
export const DEPLOYMENT = kindSchemaOf(definitions, "apps/v1", "Deployment")!;

export function customSchema(properties: object): KindSchema {
  return kindSchemaFromCrd({ type: "object", properties } as any, definitions);
}

export function objectIn(text: string): ManifestObject {
  const { entry } = readManifest(text).entries[0];
  if (entry.type !== "object") throw new Error(entry.message);
  return entry;
}

export interface Setting {
  live?: any;
  manager?: string;
  mode?: ApplyOptions["mode"];
  schema?: KindSchema;
  autoscalers?: string[];
}

export function analysisOf(
  manifest: string | object,
  { live, manager = "ci", mode = "auto", schema = DEPLOYMENT, autoscalers = [] }: Setting = {},
): Analysis {
  const object = objectIn(typeof manifest === "string" ? manifest : JSON.stringify(manifest));
  const { apiVersion, kind } = object;
  const resource = {
    apiVersion,
    kind,
    plural: "",
    shortNames: [],
    namespaced: true,
    subresources: ["status", "scale"],
  };
  const identity = { apiVersion, kind, namespace: "shop", name: "web" };
  const facts: KnownFacts = {
    kind: "known",
    ref: { resource, namespace: "shop", name: "web" },
    definitions,
    schema,
    live,
    otherVersions: new Map(),
    gaps: [],
    namespaceState: undefined,
    autoscalers,
    replicas: ["spec", "replicas"],
    age: undefined,
  };
  return analyze({
    object,
    identity,
    facts,
    options: { flags: { manager }, settings: {}, mode },
    origin: { context: "test", namespace: "shop" },
    source: fileSource(DISK, "-"),
    uncertainties: [],
    dependsOnInput: false,
  });
}

/** The analysis of the text that a fix leaves. Undefined if the text does not allow the fix. */
export function afterFix({ request }: Analysis, { changes }: Pick<TextFix, "changes">): Analysis | undefined {
  const object = changeObject(request.object, changes);
  return object && analyze({ ...request, object });
}

/** The fixes for a finding that can be written into the text, each with the analysis of that text. */
export function writtenFixes(analysis: Analysis, found: Finding) {
  return textFixes(analysis, found).flatMap((fix) => {
    const fixed = afterFix(analysis, fix);
    return fixed ? [{ ...fix, fixed }] : [];
  });
}

/** The documents of a text, or these objects, as the input of a plain file or of another source. */
export function itemsIn(content: string | object[], source = fileSource(DISK, "-")): Item[] {
  const text =
    typeof content === "string"
      ? content
      : content.map((object) => stringify(object, { version: "1.1" })).join("---\n");
  return itemsOf([{ source, path: source.path, manifest: readManifest(text) }]);
}

/** The findings of a text's first document, as an editor would place them. Lines and columns start at 1. */
export function placedFindings(text: string, setting: Setting) {
  const [item] = itemsIn(text);
  const analysis = item.entry.type === "object" ? analysisOf(text, setting) : undefined;
  return locateInText({ ...item, analysis }).findings.map(
    ({ finding: { code, managers }, place: { lines, span } }) => ({
      code,
      managers,
      start: lines.at(span.start),
      end: lines.at(span.end),
    }),
  );
}

/** A live object after forced writes, each by `name`, `name:Update`, `name:Update:scale` or `name:client-side`. */
export function history(writes: [string, string | object][], schema = DEPLOYMENT): any {
  return writes.reduce<any>((live, [who, manifest]) => {
    const [manager, how, subresource = ""] = who.split(":");
    const writer = how === "Update" ? "(plain write)" : manager;
    const body = typeof manifest === "string" ? parse(manifest) : manifest;
    const outcome = outcomeOf(
      analysisOf(body, {
        live,
        schema,
        manager: writer,
        mode: how === "client-side" ? how : "forced",
      }),
    );
    const owners = outcome!.owners.map((owner) =>
      owner.manager === "(plain write)" ? { ...owner, manager, operation: "Update" as const, subresource } : owner,
    );
    return withOwners(outcome!.result, owners);
  }, undefined);
}

/** A Deployment manifest that holds only these fields. */
export function partial(spec: object, metadata: object = {}): any {
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web", ...metadata }, spec };
}

export function withContainer(container: object): any {
  return partial({ template: { spec: { containers: [{ name: "web", ...container }] } } });
}
