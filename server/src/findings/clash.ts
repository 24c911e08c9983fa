import type { Owner } from "../fields/managed-fields";
import { shortName, spell, type Path } from "../fields/path";
import { valueAt } from "../fields/typed-value";
import { quoted } from "../fields/wording";
import { profileOf } from "../managers/catalog";
import { describeOwners, writeBackNote } from "../managers/wording";
import { lastApplied } from "../predict/last-applied";
import type { Clash } from "../predict/prediction";
import { liveAt, pointerFor, show, writtenAt, type ApplyContext } from "./apply-context";
import { causeOfClash } from "./clash-cause";
import { finding, managersOf, type Finding } from "./finding";

/** A command line about this object, ready to paste into a shell. */
export function commandFor({ identity }: ApplyContext, verb: string, ...words: readonly string[]): string {
  const scope = identity.namespace === undefined ? [] : ["-n", identity.namespace];
  return shellWords(["fieldwise", verb, `${identity.kind.toLowerCase()}/${identity.name}`, ...words, ...scope]);
}

export function shellWords(words: readonly string[]): string {
  return words.map((word) => (/^[\w./:=@,+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
}

export function releaseCommand(scene: ApplyContext, path: Path): string {
  return commandFor(scene, "release", "--field", spell(path), "--field-manager", scene.applier.manager);
}

export function clashFinding(scene: ApplyContext, { path, owners }: Clash): Finding {
  const { manager, mode } = scene.applier;
  const [written, live] = [writtenAt(scene, path), liveAt(scene, path)];
  const [mine, theirs] = [show(scene, path, written), show(scene, path, live)];
  const cause = causeOfClash(scene, path);
  const name = shortName(path);
  const own = managersOf(owners).length > 1 ? "own" : "owns";
  const opening =
    mode === "server-side"
      ? [
          `${name} conflicts: ${quoted(manager)} would set ${mine}, but ${describeOwners(owners)} ${own} it${live === undefined ? "" : ` with ${theirs}`}.`,
        ]
      : [
          `${name} goes from ${theirs} to ${mine} with no error: a ${mode} apply as ${quoted(manager)} takes it from ${describeOwners(owners)}.`,
          writeBackNote(owners),
        ];
  // The advice about an injector also says what forcing would break.
  const isInjected = owners.some((owner) => profileOf(owner).role === "injector");
  const sentences = [
    ...opening,
    cause?.explanation,
    ...(cause?.remedy && !isInjected ? [cause.remedy.advice] : adviceFor(scene, path, owners)),
  ];
  const code = mode === "server-side" ? "conflict" : "overwrite";
  return finding(code, path, pointerFor(scene, path), sentences.filter(Boolean).join(" "), managersOf(owners));
}

function adviceFor(scene: ApplyContext, path: Path, owners: readonly Owner[]): string[] {
  const { manager, mode } = scene.applier;
  const namesake = owners.find((owner) => owner.manager === manager);
  if (namesake?.subresource === "") {
    const command = commandFor(scene, "retire", manager, "--into", manager);
    return [
      `The name is the same, but its earlier Update and this Apply are different owners. Unite them once with: ${command}`,
    ];
  }
  const advice = [...new Set(owners.map((owner) => profileOf(owner).advice))];
  if (namesake)
    return [
      `The name is the same, but a write through the ${namesake.subresource} subresource is a different owner.`,
      ...advice,
    ];
  const recorded =
    mode === "client-side" && valueAt(lastApplied(scene.target.live), scene.target.schema.type, path) !== undefined;
  if (!recorded || !advice.some((text) => /remove the field/i.test(text))) return advice;
  return [
    ...advice,
    `A client-side apply deletes what leaves the file, so before removing it run: ${releaseCommand(scene, path)}`,
  ];
}
