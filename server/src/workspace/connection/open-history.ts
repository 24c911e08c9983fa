import type { Facts } from "../../check/facts";
import { objectPath } from "../../cluster/api-paths";
import type { Revision } from "../../cluster/watch/resource-watch";
import { nextExpiry } from "../../fields/history";
import type { MergeType } from "../../fields/merge-type";
import { ChangeHistory } from "../../inventory/change-history";
import type { Clock } from "../../system/clock";
import { Debouncer } from "../../system/debouncer";

/** The recent changes of the objects in use. A watch on a whole collection also brings others, which are ignored. */
export class OpenHistory {
  private readonly history: ChangeHistory;
  private readonly types = new Map<string, MergeType>();
  private readonly expiry: Debouncer;

  /** `onExpiry` is called when a fight may have been quiet for long enough to be over. */
  constructor(
    private readonly clock: Clock,
    onExpiry: () => void,
  ) {
    this.history = new ChangeHistory(clock);
    this.expiry = new Debouncer(clock, 0, onExpiry);
  }

  record(revision: Revision): void {
    const type = this.types.get(objectPath(revision.ref));
    if (type) this.history.record(revision, type);
  }

  /** Follows the object from now on, and gives its facts with what has been seen of it. */
  addTo(facts: Facts): Facts {
    if (facts.kind !== "known") return facts;
    this.types.set(objectPath(facts.ref), facts.schema.type);
    const history = this.history.of(facts.ref);
    return history ? { ...facts, history } : facts;
  }

  keepOnly(inUse: readonly Facts[]): void {
    const paths = new Set(inUse.flatMap(({ ref }) => (ref ? [objectPath(ref)] : [])));
    for (const path of this.types.keys()) if (!paths.has(path)) this.types.delete(path);
    this.history.keepOnly(paths);

    this.expiry.cancel();
    const expiries = inUse.flatMap((facts) =>
      facts.kind === "known" && facts.history ? (nextExpiry(facts.history) ?? []) : [],
    );
    if (expiries.length > 0) this.expiry.soon(Math.min(...expiries) - this.clock.now());
  }
}
