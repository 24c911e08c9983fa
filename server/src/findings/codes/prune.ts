import type { Identity } from "../../fields/identity";
import { finding, NAME_POINTER, type Finding } from "../finding";
import { WITHOUT_APPLY, type FindingRule } from "../rule";

export const PRUNE: FindingRule = {
  severity: "warning",
  meaning: "The deploy deletes this whole object",
  standsOn: "object",
  countedAs: "deletion",
  ...WITHOUT_APPLY,
};

const WHAT_GOES_ALONG: Readonly<Partial<Record<string, string>>> = {
  Namespace: " Everything in the namespace is deleted with it.",
  CustomResourceDefinition: " Every object of the kind that it defines is deleted with it.",
  PersistentVolumeClaim: " Its volume and the data on it may be deleted with it.",
};

/** `why` gives the deployer's reason, and how to keep the object. */
export function pruneFinding({ kind }: Identity, why: string): Finding {
  return finding("prune", "", NAME_POINTER, `This object will be deleted.${WHAT_GOES_ALONG[kind] ?? ""} ${why}`);
}
