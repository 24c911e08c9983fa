// What a declaration says that a pipeline does to files or an overlay: it fills in variables, and it prunes.
import { stringAt } from "../../base/json";
import { isCredentialName } from "../../fields/credentials";
import { fillOpaque, mapTexts, OPAQUE } from "../../fields/opaque";
import type { Declaration, Fault } from "../declaration";
import { changedSource, type DeployerRules, type Source } from "../source";
import { applySetOf, inApplySet, parentNamed } from "./applyset";

export const PIPELINE_KEYS = ["deployTime", "applyset"] as const;

export function pipelineFaults({ deployTime, applyset, statement }: Declaration): Fault[] {
  const problem = 'must be the name of a variable, such as TAG for "${TAG}".';
  const misnamed = deployTime.flatMap((name, index) =>
    /^[A-Za-z_]\w*$/.test(name)
      ? []
      : { pointer: ["deployTime", index], problem: `Each item of "deployTime" ${problem}` },
  );
  if (applyset === undefined || applySetOf(applyset, statement.namespace)) return misnamed;
  const lack = parentNamed(applyset)
    ? 'An "applyset" needs the namespace of its parent. Add "namespace".'
    : '"applyset" must be NAME, secrets/NAME or configmaps/NAME. A custom resource as its parent is not supported.';
  return [...misnamed, { pointer: ["applyset"], problem: lack }];
}

/** `isWhole` is false for some of the declared files. */
export function inPipeline(source: Source, { deployTime, applyset, statement }: Declaration, isWhole = true): Source {
  const filled =
    deployTime.length === 0
      ? source
      : changedSource(source, {
          id: `${source.id} ${deployTime.join()}`,
          deployer: fillingIn(deployTime, source.deployer),
        });
  const set = applySetOf(applyset, statement.namespace);
  return set ? inApplySet(filled, set, isWhole) : filled;
}

const WHY = "The pipeline fills in this value at deploy time, so Fieldwise cannot know which value it sends.";
const OBSTACLE =
  "The pipeline fills in some of its values at deploy time, so an apply would write wrong values. Let the pipeline deploy it.";

function fillingIn(names: readonly string[], rules: DeployerRules): DeployerRules {
  const patternOf = (some: readonly string[]): RegExp =>
    new RegExp(`\\$(\\{(${some.join("|")})([:=-][^}]*)?\\}|(${some.join("|")})\\b)`, "g");
  const [variable, credentials] = [patternOf(names), names.filter(isCredentialName)];
  return {
    ...rules,
    prepare(written, target, ...rest) {
      // An object cannot be looked up by a name that is not known, so that stays a placeholder.
      const marked = mapTexts(written, (text, [section, key]) =>
        section === "metadata" && (key === "name" || key === "namespace") ? text : text.replace(variable, OPAQUE),
      ) as typeof written;
      const { value, pointers } = fillOpaque(marked, target.live, target.schema.type);
      const prepared = rules.prepare(value, target, ...rest);
      if (pointers.length === 0) return prepared;
      const opaque = pointers.map((pointer) => {
        const isSecret = credentials.length > 0 && patternOf(credentials).test(stringAt(written, ...pointer) ?? "");
        return { pointer, why: WHY, ...(isSecret && { isSecret }) };
      });
      return { ...prepared, opaque: [...(prepared.opaque ?? []), ...opaque], obstacle: OBSTACLE };
    },
  };
}
