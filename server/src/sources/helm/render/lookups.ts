import { equal, objectAt, type JsonObject } from "../../../base/json";
import { withValue } from "../../../base/json-edits";
import { cached } from "../../../base/memo";
import { liveClusterOf } from "../../../cluster/cluster";
import { attempt, ClusterError } from "../../../cluster/failure";
import type { ClusterReader, Collection } from "../../../cluster/reader";
import { withoutServerMetadata } from "../../../fields/managed-fields";
import { isSecretKind, textsIn } from "../../../fields/secret";

/** What a template's `lookup` asks for: one object, or with no name, a list. */
export interface Lookup extends Collection {
  readonly name: string | undefined;
}

type Answer = readonly JsonObject[] | ClusterError;

/** Answers a chart's lookups from the cluster. All renders of one build get the same answers. */
export class Lookups {
  private readonly reader: ClusterReader;
  private readonly answers = new Map<string, { readonly lookup: Lookup; readonly answer: Promise<Answer> }>();

  constructor(reader: ClusterReader) {
    // A watch would keep every Secret that a chart lists in memory.
    this.reader = liveClusterOf(reader) ?? reader;
  }

  answer(lookup: Lookup): Promise<Answer> {
    const key = JSON.stringify([lookup.resource.apiVersion, lookup.resource.kind, lookup.namespace, lookup.name]);
    return cached(this.answers, key, () => ({ lookup, answer: attempt(this.read(lookup)) })).answer;
  }

  /** The lookups that got no answer, each with the cause. */
  async failures(): Promise<{ lookup: Lookup; failure: ClusterError }[]> {
    return (await this.settled()).flatMap(({ lookup, answer }) =>
      answer instanceof ClusterError ? [{ lookup, failure: answer }] : [],
    );
  }

  /** The values of the Secrets that the chart was given, as they are stored. */
  async secretValues(): Promise<string[]> {
    return (await this.settled()).flatMap(({ lookup, answer }) =>
      isSecretKind(lookup.resource) && !(answer instanceof ClusterError)
        ? answer.flatMap((secret) => textsIn(objectAt(secret, "data")))
        : [],
    );
  }

  async haveChanged(): Promise<boolean> {
    const contentOf = (answer: Answer): JsonObject[] | string =>
      answer instanceof ClusterError
        ? answer.kind
        : answer.map((object) => withoutServerMetadata(withValue(object, ["status"], undefined)));
    const changes = (await this.settled()).map(
      async ({ lookup, answer }) => !equal(contentOf(answer), contentOf(await attempt(this.read(lookup)))),
    );
    return (await Promise.all(changes)).includes(true);
  }

  private settled(): Promise<{ lookup: Lookup; answer: Answer }[]> {
    return Promise.all(
      Array.from(this.answers.values(), async ({ lookup, answer }) => ({ lookup, answer: await answer })),
    );
  }

  private async read({ resource, namespace, name }: Lookup): Promise<readonly JsonObject[]> {
    if (isSecretKind(resource) && !liveClusterOf(this.reader))
      throw new ClusterError("not-recorded", "A snapshot contains no Secret values. Check against the cluster.");
    if (name === undefined) return this.reader.list({ resource, namespace });
    const object = await this.reader.get({ resource, namespace, name });
    return object ? [object] : [];
  }
}
