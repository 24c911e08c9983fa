import { targetOf } from "../check/analysis";
import { blameValue } from "../check/blame";
import { describeEntry } from "../check/ownership";
import { plainText } from "../fields/wording";
import { describeIdentity, identityOfKey } from "../findings/identity";
import { ownerLabel } from "../managers/wording";
import type { ClusterConnection } from "./link";
import { ageOfFacts } from "./summary";
import type { Workspace } from "./workspace";

const MAX_GUTTER = 44;

/** The read-only documents of Show Live Object. Each keeps its object watched until it is closed. */
export class LiveDocuments {
  private readonly open = new Map<string, { readonly link: ClusterConnection }>();

  constructor(private readonly workspace: Workspace) {}

  close(key: string): void {
    const user = this.open.get(key);
    user?.link.facts.want(user, [], false);
    this.open.delete(key);
  }

  async text(key: string, from: string): Promise<string> {
    const link = this.workspace.links.for(from);
    const identity = identityOfKey(key);
    const known = this.open.get(key);
    const user = known?.link === link ? known : { link };
    this.open.set(key, user);
    link.facts.want(user, [{ ...identity, key }], false);
    if (!link.facts.get(key)) await link.facts.settle(user);
    if (link !== this.workspace.links.for(from)) return this.text(key, from);

    const facts = link.facts.get(key);
    const { origin } = link.reader;
    const now = Date.now();
    const comments = (lines: readonly string[]): string => lines.map((line) => `# ${plainText(line)}\n`).join("");
    const heading = `${describeIdentity({ ...identity, namespace: facts?.ref ? facts.ref.namespace : identity.namespace })}, context "${origin.context}"`;
    if (facts?.kind !== "known") return comments([heading, `Unknown. ${facts?.error.message ?? ""}`]);
    if (!facts.live) return comments([heading, "The object does not exist."]);
    const target = targetOf(facts);
    const legend = target.owners.map((owner) => `${owner.manager}: ${describeEntry(owner, target, now)}`);
    const rows = blameValue(facts.live, target).map(({ owners, text }) => ({
      text,
      gutter: plainText([...new Set(owners.map(ownerLabel))].join(", ")).replace(/[│#]/g, "?"),
    }));
    const width = Math.min(
      rows.reduce((widest, { gutter }) => Math.max(widest, gutter.length), 0),
      MAX_GUTTER,
    );
    const body = rows.map(({ gutter, text }) => `${gutter.padEnd(width)} │ ${plainText(text)}\n`).join("");
    return `${comments([`${heading} (${ageOfFacts(facts, origin, now) ?? "live"})`, ...legend])}\n${body}`;
  }
}
