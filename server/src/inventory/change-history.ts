import { objectPath } from "../cluster/api-paths";
import type { ObjectRef } from "../cluster/reader";
import type { Revision } from "../cluster/watch/resource-watch";
import { changesBetween, withoutSecrets, type FieldChange } from "../fields/changes";
import { asOf, withChanges, type FieldHistory, type ObjectHistory } from "../fields/history";
import { resourceVersionOf, uidOf } from "../fields/identity";
import type { MergeType } from "../fields/merge-type";
import { pathId, type Path } from "../fields/path";
import type { Clock } from "../system/clock";

/** What one write did. An object that was replaced during a gap is both deleted and created. */
export type Happening =
  | { readonly kind: "created" | "deleted" }
  | { readonly kind: "changed"; readonly change: FieldChange; readonly history: FieldHistory | undefined };

interface Followed {
  readonly history: ObjectHistory;
  /** Two watches can cover one object, and then each brings every version. */
  readonly versions: readonly string[];
}

const VERSIONS_REMEMBERED = 20;

/** The recent changes of the objects that watches follow. */
export class ChangeHistory {
  private readonly followed = new Map<string, Followed>();

  constructor(private readonly clock: Clock) {}

  /** Undefined if no change was seen. It is the same value until a change comes or a handover stops counting. */
  of(ref: ObjectRef): ObjectHistory | undefined {
    const key = objectPath(ref);
    const known = this.followed.get(key);
    if (!known || known.history.size === 0) return undefined;
    const history = asOf(known.history, this.clock.now());
    this.followed.set(key, { ...known, history });
    return history;
  }

  record({ ref, before, after, afterGap }: Revision, type: MergeType, secretFields: readonly Path[] = []): Happening[] {
    const key = objectPath(ref);
    if (!after) {
      this.followed.delete(key);
      return [{ kind: "deleted" }];
    }
    const known = this.followed.get(key) ?? { history: new Map<string, FieldHistory>(), versions: [] };
    const version = resourceVersionOf(after) ?? "";
    if (known.versions.includes(version)) return [];
    const versions = [...known.versions, version].slice(-VERSIONS_REMEMBERED);
    if (!before || uidOf(before) !== uidOf(after)) {
      this.followed.set(key, { history: new Map(), versions });
      return before ? [{ kind: "deleted" }, { kind: "created" }] : [{ kind: "created" }];
    }
    const changes = changesBetween(before, after, type).map((change) => withoutSecrets(change, secretFields));
    const history =
      changes.length > 0 ? withChanges(known.history, changes, this.clock.now(), afterGap) : known.history;
    this.followed.set(key, { history, versions });
    return changes.map((change) => ({ kind: "changed", change, history: history.get(pathId(change.path)) }));
  }

  /** Drops the history of every object whose `objectPath` is not among these. */
  keepOnly(paths: ReadonlySet<string>): void {
    for (const key of this.followed.keys()) if (!paths.has(key)) this.followed.delete(key);
  }
}
