import { equal } from "../../base/json";
import { quoted } from "../../base/wording";
import { applyOf } from "../../check/analysis";
import { heldTarget } from "../../check/owners/ownership";
import { describeIdentity, identityKey, identityOfKey, type Identity } from "../../fields/identity";
import { spell, type Path } from "../../fields/path";
import { isHidden, liveAt, secretPointersIn, writtenAt } from "../../findings/apply-context";
import { liveSecretFields } from "../../sources/registry";
import type { ClusterConnection } from "../../workspace/connection/connection";
import { checkedInAll, checkedOf, isAwaited, keyOf, type OpenFile } from "../../workspace/open-file";
import type { WorkspaceState } from "../../workspace/state";
import type { Workspace } from "../../workspace/workspace";
import type { LiveTarget } from "../answers";
import { summarizeContext } from "../status";
import { ageOfFacts } from "../summary";
import type { LiveView } from "./live-text";

interface OpenDocument {
  connection: ClusterConnection;
  /** Those that a file has shown to come from a Secret. They stay hidden after that file is closed. */
  secretFields: readonly Path[];
  /** The object that it shows, for as long as the context and the default namespace stay. */
  shown?: { readonly contextId: string; readonly identity: Identity };
}

/** The read-only documents of Show Live Object. Each keeps its object watched until it is closed. */
export class LiveDocuments {
  private readonly open = new Map<string, OpenDocument>();

  constructor(private readonly workspace: Workspace) {}

  close({ object, from }: LiveTarget): void {
    const document = this.open.get(object + from);
    document?.connection.facts.want(document, []);
    this.open.delete(object + from);
  }

  /** What is known at this moment. After a switch of context that is nothing, and never the old context's object. */
  async view(target: LiveTarget): Promise<LiveView> {
    const { state, connections, environment } = this.workspace;
    const connection = connections.for(target.from);
    const document: OpenDocument = this.open.get(target.object + target.from) ?? { connection, secretFields: [] };
    document.connection = connection;
    this.open.set(target.object + target.from, document);
    const { id: contextId } = summarizeContext(connection, state.settings);
    const { shown } = document;
    const file = shown && state.files.get(target.from);
    const identity = shown?.contextId === contextId ? shown.identity : identityFor(target, file, state, connection);
    if (!isAwaited(file)) document.shown = { contextId, identity };
    const key = identityKey(identity);
    connection.facts.want(document, [{ ...identity, key }]);

    const facts = connection.facts.get(key);
    const { origin } = connection.reader;
    const subject = describeIdentity({ ...identity, namespace: (facts?.ref ?? identity).namespace });
    const context = `context ${quoted(origin.context)}`;
    if (!facts) return { heading: [subject, `Reading it from ${context}…`] };
    if (facts.kind !== "known") return { heading: [subject, `Unknown in ${context}.`, facts.error.message] };
    const age = ageOfFacts(facts, origin, environment.clock.now());
    const ageNote = age === undefined ? "" : ` (${age})`;
    if (!facts.live) return { heading: [subject, `It does not exist in ${context}${ageNote}.`] };

    const held = heldTarget(facts);
    const applies = [...state.files.values()]
      .flatMap(checkedInAll)
      .flatMap((item) => (keyOf(item) === key ? (applyOf(item.analysis) ?? []) : []));
    const also = applies.flatMap((apply) => apply.secretFields);
    // A value that an open file spells out just as it is live is no secret.
    const isSpelledOut = (path: Path): boolean =>
      applies.some((apply) => !isHidden(apply, path) && equal(writtenAt(apply, path), liveAt(apply, path)));
    const doubtful = await liveSecretFields(connection.live ?? connection.reader, facts.live, held.schema.type);
    const secretFields = [...new Map([...document.secretFields, ...also].map((path) => [spell(path), path])).values()];
    document.secretFields = secretFields;
    const hidden = [...secretFields, ...doubtful.filter((path) => !isSpelledOut(path))];
    return {
      heading: [
        subject,
        `${age === undefined ? "Live in" : "From"} ${context}${ageNote}`,
        ...(held.owners.length === 0 ? ["The cluster records no managers for it."] : []),
      ],
      object: {
        live: facts.live,
        target: held,
        masking: { also: secretPointersIn({ secretFields: hidden, target: held }, facts.live) },
      },
    };
  }
}

/** After a switch of context, `file` may send its object to another namespace. A key without one means the default. */
function identityFor(
  { object }: LiveTarget,
  file: OpenFile | undefined,
  state: WorkspaceState,
  { reader }: ClusterConnection,
): Identity {
  const asked = identityOfKey(object);
  const namesakes = (file ? checkedOf(file) : [])
    .flatMap(({ analysis }) => analysis?.request.identity ?? [])
    .filter(
      ({ apiVersion, kind, name }) => apiVersion === asked.apiVersion && kind === asked.kind && name === asked.name,
    );
  const [only] = new Set(namesakes.map(({ namespace }) => namespace)).size === 1 ? namesakes : [];
  const namespace = only?.namespace ?? asked.namespace ?? state.settings.namespace ?? reader.origin.namespace;
  return { ...asked, namespace };
}
