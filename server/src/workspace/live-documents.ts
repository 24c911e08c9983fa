import { applyOf } from "../check/analysis";
import { blameValue } from "../check/blame";
import { targetOf } from "../check/facts";
import { describeEntry } from "../check/ownership";
import { spell, type Path } from "../fields/path";
import { plainText } from "../fields/wording";
import { secretPointersIn } from "../findings/apply-context";
import { describeIdentity, identityOfKey } from "../findings/identity";
import { distinctLabels } from "../managers/wording";
import type { ClusterConnection } from "./connection";
import { checkedInAll, keyOf } from "./state";
import { ageOfFacts } from "./summary";
import type { Workspace } from "./workspace";

const MAX_GUTTER = 44;

interface OpenDocument {
  readonly connection: ClusterConnection;
  /** Those that a file has shown to come from a Secret. They stay hidden after that file is closed. */
  secretFields: readonly Path[];
}

/** The read-only documents of Show Live Object. Each keeps its object watched until it is closed. */
export class LiveDocuments {
  private readonly open = new Map<string, OpenDocument>();

  constructor(private readonly workspace: Workspace) {}

  close(key: string): void {
    const user = this.open.get(key);
    user?.connection.facts.want(user, [], false);
    this.open.delete(key);
  }

  async text(key: string, from: string): Promise<string> {
    const connection = this.workspace.connections.for(from);
    const identity = identityOfKey(key);
    const known = this.open.get(key);
    const user = known?.connection === connection ? known : { connection, secretFields: known?.secretFields ?? [] };
    this.open.set(key, user);
    connection.facts.want(user, [{ ...identity, key }], false);
    if (!connection.facts.get(key)) await connection.facts.settle(user);
    if (connection !== this.workspace.connections.for(from)) return this.text(key, from);

    const facts = connection.facts.get(key);
    const { origin } = connection.reader;
    const now = this.workspace.environment.clock.now();
    const comments = (lines: readonly string[]): string => lines.map((line) => `# ${plainText(line)}\n`).join("");
    const heading = `${describeIdentity({ ...identity, namespace: facts?.ref ? facts.ref.namespace : identity.namespace })}, context "${origin.context}"`;
    if (facts?.kind !== "known") return comments([heading, `Unknown. ${facts?.error.message ?? ""}`]);
    if (!facts.live) return comments([heading, "The object does not exist."]);
    const target = targetOf(facts);
    const legend = target.owners.map((owner) => `${owner.manager}: ${describeEntry(owner, target, now)}`);
    const { live } = facts;
    const also = [...this.workspace.state.files.values()]
      .flatMap(checkedInAll)
      .flatMap((item) => (keyOf(item) === key ? (applyOf(item.analysis) ?? []) : []))
      .flatMap((apply) => apply.secretFields);
    user.secretFields = [...new Map([...user.secretFields, ...also].map((path) => [spell(path), path])).values()];
    const masking = { also: secretPointersIn({ secretFields: user.secretFields, target }, live) };
    const rows = blameValue(live, target, masking).map(({ owners, text }) => ({
      text,
      gutter: plainText(distinctLabels(owners).join(", ")).replace(/[│#]/g, "?"),
    }));
    const width = Math.min(
      rows.reduce((widest, { gutter }) => Math.max(widest, gutter.length), 0),
      MAX_GUTTER,
    );
    const body = rows.map(({ gutter, text }) => `${gutter.padEnd(width)} │ ${plainText(text)}\n`).join("");
    return `${comments([`${heading} (${ageOfFacts(facts, origin, now) ?? "live"})`, ...legend])}\n${body}`;
  }
}
