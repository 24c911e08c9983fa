import type { Pointer } from "../../base/json";
import { isContested, type FieldHistory } from "../../fields/history";
import { managersOf, type Owner } from "../../fields/managed-fields";
import { shortName } from "../../fields/path";
import { profileOf, type Profile } from "../../managers/catalog";
import { ARGO_CONTROLLER } from "../../managers/deployer";
import { describeOwners, namesOf } from "../../managers/wording";
import { pointerFor } from "../apply-context";
import { briefName } from "../clash";
import { finding, type Finding } from "../finding";
import type { FindingRule } from "../rule";

export const CONTESTED: FindingRule = {
  severity: "warning",
  meaning: "The field changed owner three times within ten minutes",
  verdict: undefined,
  standsOn: "field",
  countedAs: "contested field",
  predict: (apply) =>
    [...(apply.surroundings.history?.values() ?? [])]
      .filter(isContested)
      .map((field) => contestedFinding(field, pointerFor(apply, field.path))),
  // A dry run sees only the present.
  afterDryRun: (predicted) => predicted,
  // No single write ends a fight. While the other side holds the field, its conflict offers the fixes for the file.
  remedies: () => [],
  reasonsToAsk: () => [],
};

export function contestedFinding({ path, handovers }: FieldHistory, pointer: Pointer = []): Finding {
  const parties = handovers.flatMap((handover) => handover.parties);
  const standsFor = `${shortName(path)} keeps changing owner between ${describeOwners(parties)}: three times within ten minutes.`;
  const headline = { text: `${briefName(path)} keeps changing owner between ${namesOf(parties)}.`, standsFor };
  return finding(
    "contested",
    path,
    pointer,
    { message: `${standsFor} ${howToEnd(parties)}`, headline },
    managersOf(parties),
  );
}

function howToEnd(parties: readonly Owner[]): string {
  const named = (...roles: Profile["role"][]): string =>
    namesOf(parties.filter((owner) => roles.includes(profileOf(owner).role)));
  const [deployers, scalers, automatic] = [named("deployer"), named("autoscaler"), named("autoscaler", "injector")];
  const others = named("controller", "unknown", "leftover");
  if (deployers === "")
    return "To end this, decide which of them should set the field, and stop or reconfigure the other.";
  if (automatic !== "") {
    const reset =
      scalers === ""
        ? ""
        : ` If ${deployers} is the only owner at that point, release the field first, or it is reset to its default.`;
    const argo = parties.some(({ manager }) => manager === ARGO_CONTROLLER)
      ? " In Argo CD, ignoreDifferences with RespectIgnoreDifferences=true also ends it."
      : "";
    return `To end this, remove the field from what ${deployers} deploys, and leave it to ${automatic}.${reset}${argo}`;
  }
  if (others !== "")
    return `To end this, remove the field from what ${deployers} deploys, or stop ${others} from setting it.`;
  if (named("person") !== "") return `To end this, make the change in what ${deployers} deploys, and not by hand.`;
  return "To end this, remove the field from what one of them deploys, or give it the same value in both.";
}
