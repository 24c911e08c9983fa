import { dig } from "../../base/json";
import { shortName } from "../../fields/path";
import { textsIn } from "../../fields/secret";
import { findingAt, safePath, storedAt } from "../apply-context";
import type { Finding } from "../finding";
import { acceptedMerge, type FindingRule } from "../rule";
import { pathOfPointer } from "../uncertainties";

const TIME = /\b20\d\d-\d\d-\d\d|^(20\d{6}(\d{4,6})?|[12]\d{9})$/;

export const REGENERATED: FindingRule = {
  severity: "warning",
  meaning: "The deploy replaces this value with a new random one",
  verdict: undefined,
  standsOn: "field",
  countedAs: "regenerated value",
  predict(apply, prediction): Finding[] {
    if (!acceptedMerge(apply, prediction)) return [];
    // A new label or annotation at each deploy is how a chart asks for a restart, and a new time is no surprise.
    const fresh = apply.uncertainties.filter(
      ({ isFresh, pointer }) =>
        isFresh && !pointer.includes("metadata") && !TIME.test(textsIn(dig(apply.manifest, ...pointer)).join()),
    );
    return fresh.flatMap(({ pointer }) => {
      const path = pathOfPointer(apply, pointer);
      if (!path?.length || storedAt(apply, path) === undefined) return [];
      const shown = safePath(apply, path);
      const message = `${shortName(shown)} gets a new value at each deploy, because the chart makes it up. Whatever relies on the live one stops working. To keep it, have the chart take it from its values, or from a Secret that exists.`;
      return findingAt(apply, "regenerated", shown, message);
    });
  },
  afterDryRun: (predicted, { answer }) => (answer.result ? predicted : []),
  remedies: () => [],
  // An object with such a value is never written.
  reasonsToAsk: () => [],
};
