import type { JsonObject } from "../../base/json";
import { plainText } from "../../base/wording";
import { objectAsYaml } from "../../check/owners/blame";
import { describeEntry } from "../../check/owners/ownership";
import { managersOf } from "../../fields/managed-fields";
import type { Masking } from "../../fields/secret";
import { distinctLabels } from "../../managers/wording";
import type { ApplyTarget } from "../../predict/prediction";
import type { LiveDocument } from "../answers";
import { comments } from "../editor-wording";
import { blocksOf } from "../owners/owned-blocks";

/** What a live document shows. */
export interface LiveView {
  /** Names the object and its context, and says why the object is missing if it is. */
  readonly heading: readonly string[];
  readonly object?: { readonly live: JsonObject; readonly target: ApplyTarget; readonly masking: Masking };
}

/** The object as plain YAML, with its owners beside the text. */
export function liveDocumentOf({ heading, object }: LiveView, now: number): LiveDocument {
  const yaml = object && objectAsYaml(object.live, object.masking);
  if (!yaml) return { text: comments(heading), owners: [] };
  const { target } = object;
  const lineAt = (offset: number): number => heading.length + yaml.lines.at(offset).line - 1;
  return {
    text: comments(heading) + yaml.lines.text.split("\n").map(plainText).join("\n"),
    owners: blocksOf(yaml.node, yaml.value, target).map(({ start, end, owners }) => ({
      firstLine: lineAt(start),
      lastLine: lineAt(Math.max(start, end - 1)),
      managers: managersOf(owners).map(plainText),
      label: plainText(distinctLabels(owners).join(", ")),
      details: owners.map((owner) => plainText(`${owner.manager}: ${describeEntry(owner, target, now)}`)),
    })),
  };
}
