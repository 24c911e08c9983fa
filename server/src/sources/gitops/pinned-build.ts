// A definition that follows a tag, a commit or another branch deploys the files of that revision, whatever the work tree has.
import { ignoring } from "../../base/errors";
import { equal, type JsonObject } from "../../base/json";
import { objectsOf } from "../../manifest/manifest-file";
import { mapObjects } from "../built-objects";
import { NotAtHand, SourceError } from "../program";
import { leavingAlone, type Build, type Input } from "../source";
import { keyOf } from "./definition";
import { droppedFrom } from "./inventory";
import type { Pin } from "./revisions";
import { onlyByController } from "./rules";
import { withHold } from "./settings";

export interface PinnedDeploy {
  readonly pin: Pin;
  /** What follows it, such as "The Flux GitRepository flux-system/shop". */
  readonly subject: string;
  /** Whether the repository changes which revision is followed. */
  readonly isMoved: boolean;
  readonly ofWorkTree: () => Promise<Build>;
  /** Undefined if the clone does not have the revision. */
  readonly ofRevision: (() => Promise<Build>) | undefined;
}

export async function buildPinned({ pin, subject, isMoved, ofWorkTree, ofRevision }: PinnedDeploy): Promise<Build> {
  const follows = `${subject} follows ${pin.label}`;
  const because = `${follows}, so this version of the object does not reach the cluster. To deploy it, have it follow a revision that has it.`;
  if (!ofRevision) {
    if (isMoved)
      throw new NotAtHand(
        `${follows} from now on, which this clone does not have. Run "git fetch --tags", and check again.`,
      );
    const build = withHold(await ofWorkTree(), { because, until: "once the revision is moved" });
    return { ...build, pruning: build.pruning && { ...build.pruning, heldBack: because } };
  }
  const named = (error: unknown): never => {
    if (error instanceof SourceError)
      error.message = `${follows}, so the files of that revision count. ${error.message}`;
    throw error;
  };
  const [build, wanted] = await Promise.all([ofRevision().catch(named), ofWorkTree().catch(ignoring(SourceError))]);
  const writePolicy = onlyByController(`${follows}, and an apply of the work tree would depart from that.`);
  const source = { ...build.source, writePolicy, isUntoldByHistory: true };
  const inputs = build.inputs.map((input) => ({ ...input, source: { ...source, deployer: input.source.deployer } }));
  if (!wanted)
    return {
      ...build,
      source,
      inputs,
      notes: [...(build.notes ?? []), `${follows}. Its files in the work tree do not build.`],
    };

  const [deployed, inWorkTree] = [comparableIn(build), comparableIn(wanted)];
  const { dropped = [] } = build.pruning ?? {};
  const isListed = (object: JsonObject): boolean =>
    deployed.has(keyOf(object)) || droppedFrom(dropped, [object]).length < dropped.length;
  const added = wanted.inputs.map((input): Input => ({
    ...input,
    source: { ...source, deployer: leavingAlone(input.source.deployer) },
    manifest: mapObjects(input.manifest, (object) => (isListed(object) ? undefined : object)),
    isWithheld: true,
  }));
  const concerns = (object: JsonObject): boolean => !equal(deployed.get(keyOf(object)), inWorkTree.get(keyOf(object)));
  return withHold(
    { ...build, source, inputs: [...inputs, ...added], when: build.whenPinned ?? build.when },
    { because, concerns },
  );
}

/** The objects by their keys. One with a value that is new at each render cannot be compared. */
function comparableIn({ inputs }: Build): Map<string, JsonObject | null> {
  const entries = inputs.flatMap(({ manifest, rendering }) =>
    objectsOf(manifest).map((object) => {
      const varies = rendering?.uncertainties(object).length;
      return [keyOf(object.value), varies ? null : object.value] as const;
    }),
  );
  return new Map(entries);
}
