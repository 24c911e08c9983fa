import type { Json, Pointer } from "../../base/json";

/** The server's own names for what can be wrong with a field. */
export type Reason =
  | "Required value"
  | "Invalid value"
  | "Unsupported value"
  | "Duplicate value"
  | "Not found"
  | "Forbidden"
  | "Too long"
  | "Too many"
  | "field is immutable";

/** One rule of the server's validation that an object breaks. Pointers count in the object as it would be stored. */
export interface Violation {
  readonly pointer: Pointer;
  readonly reason: Reason;
  /** What the rule asks for. Only a CRD's own message may repeat a value of the object. */
  readonly detail: string;
  /** The other fields on which the rule depends. */
  readonly related: readonly Pointer[];
  /** Set where it is the change that is refused, and a new object could have this value. */
  readonly change?: RefusedChange;
  /** The minor versions of Kubernetes that have the rule, where not all do. */
  readonly minors?: { readonly first: number; readonly last: number };
  /** Set where the server cannot even read the value, which it does before any webhook is called. */
  readonly isUnreadable?: true;
  /** Why it is not known whether the server refuses this, as the rest of a sentence that starts with "because". */
  readonly doubt?: string;
}

export interface RefusedChange {
  /** The field that may not change. The violation stands on the part of it that does. */
  readonly of: Pointer;
  /** The live value of that part. */
  readonly live: Json | undefined;
}
