import { arrayAt, dig, objectAt, type Json, type Pointer } from "../../base/json";
import { FREE_FORM, typeOfKey, type MergeType } from "../../fields/merge-type";
import type { Reason, Violation } from "./violation";

type Report = (violation: Violation) => void;

/** A place in the object that is validated. It may be one at which the object has no value. */
export class Field {
  private constructor(
    readonly value: Json | undefined,
    /** The live value at the same keys and indexes. */
    readonly old: Json | undefined,
    private readonly report: Report,
    private readonly source: { readonly parent: Field; readonly key: string | number } | MergeType,
  ) {}

  static root(value: Json, old: Json | undefined, type: MergeType, report: Report): Field {
    return new Field(value, old, report, type);
  }

  get pointer(): Pointer {
    return "parent" in this.source ? [...this.source.parent.pointer, this.source.key] : [];
  }

  get key(): string {
    return "parent" in this.source ? String(this.source.key) : "";
  }

  get type(): MergeType {
    if (!("parent" in this.source)) return this.source;
    const { parent, key } = this.source;
    return (typeof key === "number" ? parent.type.list?.items : typeOfKey(parent.type, key)) ?? FREE_FORM;
  }

  /** Go does not tell an empty text or list from a missing one. */
  get isSet(): boolean {
    const { value } = this;
    return value !== undefined && value !== null && value !== "" && !(Array.isArray(value) && value.length === 0);
  }

  get text(): string {
    return typeof this.value === "string" ? this.value : "";
  }

  get items(): Field[] {
    return arrayAt(this.value).map((_, index) => this.at(index));
  }

  get entries(): Field[] {
    return Object.keys(objectAt(this.value)).map((key) => this.at(key));
  }

  at(key: string | number, ...further: Pointer): Field {
    const child = new Field(dig(this.value, key), dig(this.old, key), this.report, { parent: this, key });
    return further.reduce<Field>((field, next) => field.at(next), child);
  }

  refuse(reason: Reason, detail = "", related: readonly Field[] = [], more?: Partial<Violation>): void {
    this.report({ pointer: this.pointer, reason, detail, related: related.map(({ pointer }) => pointer), ...more });
  }

  /** The same place, with each violation at it or below it changed, or dropped if it becomes undefined. */
  amending(amend: (violation: Violation) => Violation | undefined): Field {
    const report: Report = (violation) => {
      const amended = amend(violation);
      if (amended) this.report(amended);
    };
    return new Field(this.value, this.old, report, this.source);
  }

  /** What a rule finds in the live value, taken as a new one. */
  violationsOfOld(rule: (field: Field) => void): Violation[] {
    const found: Violation[] = [];
    if (this.old !== undefined) rule(new Field(this.old, undefined, (violation) => found.push(violation), this.source));
    return found;
  }
}
