import fc, { type Arbitrary } from "fast-check";
import { run } from "../support/process";
import type { Sandbox } from "../support/sandbox";
import { metadata, oneOf } from "./arbitraries";
import type { Kind } from "./built-in-kinds";

export interface Step {
  how: "apply" | "force" | "update" | "client-side" | "scale" | "status" | "forget-owners";
  manager: string;
  /** A manifest without its name, or for a subresource the patch. */
  body: any;
}

export interface Scenario {
  history: Step[];
  last: Step;
}

const CLIENT_SIDE = "kubectl-client-side-apply";

function weighted<T>(...choices: [number, Arbitrary<T> | undefined | false][]): Arbitrary<T> {
  return fc.oneof(
    { withCrossShrink: true },
    ...choices.flatMap(([weight, arbitrary]) => (arbitrary ? [{ weight, arbitrary }] : [])),
  );
}

function mapsIn(value: any): any[] {
  if (typeof value !== "object" || value === null) return [];
  return [...(Array.isArray(value) ? [] : [value]), ...Object.values(value).flatMap(mapsIn)];
}

/** Puts a field that no schema declares, with the value null, into one of the manifest's maps. */
function withNullField([manifest, choice]: [any, number]): any {
  const copy = JSON.parse(JSON.stringify(manifest));
  const maps = mapsIn(copy);
  maps[choice % maps.length].leftover = null;
  return copy;
}

/** The first length fits even beside its copy in the last-applied annotation, the second only alone, the third never. */
function withLongAnnotation([manifest, length]: [any, number]): any {
  return { ...manifest, metadata: { ...manifest.metadata, annotations: { long: "x".repeat(length) } } };
}

/** With `onlyClientSide`, the apply to be predicted is always a client-side one that follows an earlier one. */
export function scenariosOf(kind: Kind, onlyClientSide = false): Arbitrary<Scenario> {
  const manifests = ({ apiVersion, content }: Pick<Kind, "apiVersion" | "content">) =>
    fc.tuple(metadata, content).map(([meta, rest]) => ({ apiVersion, kind: kind.kind, metadata: meta, ...rest }));
  const step = (how: Step["how"], manager: Arbitrary<string>, body = manifests(kind)): Arbitrary<Step> =>
    fc.record({ how: fc.constant(how), manager, body });
  const clientSide = step(
    "client-side",
    oneOf(CLIENT_SIDE),
    weighted(
      [24, manifests(kind)],
      [5, fc.tuple(manifests(kind), fc.nat(60)).map(withNullField)],
      [1, fc.tuple(manifests(kind), oneOf(120_000, 140_000, 270_000)).map(withLongAnnotation)],
    ),
  );
  const applier = oneOf("ci", "ci", "platform", "kubectl");
  const writers: [number, Arbitrary<Step> | undefined][] = [
    [10, step("apply", applier)],
    [10, step("force", applier)],
    [7, step("update", oneOf("operator", "kubectl-edit", "ci"))],
    [3, clientSide],
    [2, kind.older && step("force", oneOf("legacy"), manifests(kind.older))],
  ];
  const later = weighted<Step>(
    ...writers,
    [
      6,
      kind.scalable === true &&
        step(
          "scale",
          oneOf("kube-controller-manager", "ci"),
          oneOf(10, 2, 0).map((replicas) => ({ spec: { replicas } })),
        ),
    ],
    [
      3,
      kind.status &&
        step(
          "status",
          oneOf("controller"),
          kind.status.map((status) => ({ status })),
        ),
    ],
    [1, step("forget-owners", oneOf("admin"), oneOf({ metadata: { managedFields: [{}] } }))],
  );
  const mistaken = fc
    .tuple(
      manifests(kind),
      oneOf(
        { undeclared: 1 },
        { undeclared: null },
        { metadata: { labels: { team: 1 } } },
        { metadata: { finalizers: "a" } },
        { metadata: { annotations: ["a"] } },
      ),
    )
    .map(([manifest, mistake]) => ({ ...manifest, ...mistake }));
  const last = weighted<Step>(
    [30, step("apply", applier)],
    [5, step("force", applier)],
    [4, clientSide],
    [1, weighted([3, step("apply", applier, mistaken)], [1, step("client-side", oneOf(CLIENT_SIDE), mistaken)])],
  );
  const history = weighted<Step[]>(
    [
      40,
      fc
        .tuple(weighted(...writers), fc.array(later, { maxLength: 3, size: "max" }))
        .map(([first, rest]) => [first, ...rest]),
    ],
    [1, fc.constant([])],
  );
  // A client-side apply is most telling after an earlier one.
  const repeated = fc.tuple(clientSide, fc.array(later, { maxLength: 2 })).map(([first, rest]) => [first, ...rest]);
  return weighted<Scenario>(
    [15, !onlyClientSide && fc.record({ history, last })],
    [1, fc.record({ history: repeated, last: clientSide })],
  );
}

export function named(manifest: any, name: string): any {
  return { ...manifest, metadata: { ...manifest.metadata, name } };
}

export function kubectlApply(box: Sandbox, manifest: any, ...flags: string[]) {
  return run(box.info.kubectl, ["apply", "-f-", ...flags], { env: box.env, input: JSON.stringify(manifest) });
}

/** Plays one step on the real server. A step that the server refuses simply leaves no trace. */
export async function play(box: Sandbox, { how, manager, body }: Step, object: any): Promise<void> {
  const manifest = body.kind && named(body, object.metadata.name);
  const url = await box.urlOf(manifest || object);
  const query = `?fieldManager=${manager}`;
  if (how === "client-side") await kubectlApply(box, manifest);
  else if (how === "apply" || how === "force")
    await box.api.send("PATCH", `${url}${query}&force=${how === "force"}`, manifest, "apply");
  else if (how !== "update")
    await box.api.send("PATCH", `${url}${how === "forget-owners" ? "" : `/${how}`}${query}`, body, "merge");
  else {
    const { status } = await box.api.send(
      "PATCH",
      url + query,
      manifest,
      manifest.kind === "Thing" ? "merge" : "strategic",
    );
    if (status === 404) await box.api.send("POST", url.replace(/\/[^/]*$/, "") + query, manifest);
  }
}
