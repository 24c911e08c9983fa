import { differences } from "../../../fields/differences";
import type { ManifestObject } from "../../../manifest/document";
import { objectsOf, type ManifestFile } from "../../../manifest/manifest-file";
import type { Changes } from "../../source-file";
import { isChecksum } from "../../trace/markers";
import { twinsOf } from "../../trace/prober";

/** Plain `helm template` takes a fifth of a large chart's dry run, but sees no lookup, revision or stored value. */
export interface QuickRender {
  /** The objects that it renders as the dry run does. */
  readonly faithful: ReadonlySet<ManifestObject>;
  /** The others are in its output as the dry run gave them. */
  readonly again: (changed: Changes) => Promise<ManifestFile>;
}

/** `render` runs `helm template`. It is given an earlier output, so that only what differs is parsed. */
export async function quickRenderOf(
  manifest: ManifestFile,
  render: (changed: Changes, previous: ManifestFile) => Promise<ManifestFile>,
): Promise<QuickRender> {
  const plain = await render(new Map(), manifest);
  const [objects, others] = [objectsOf(manifest), objectsOf(plain)];
  const twins = others.length === objects.length ? twinsOf(objects, others) : [];
  const faithful = new Set(
    objects.filter(({ value }, index) => twins[index] && differences(value, twins[index].value).every(isChecksum)),
  );
  const again = async (changed: Changes): Promise<ManifestFile> => {
    const trial = await render(changed, plain);
    const tried = objectsOf(trial);
    if (tried.length !== objects.length) return trial;
    const entries = twinsOf(objects, tried).flatMap((twin, index) => {
      const original = objects[index];
      return original && twin ? { entry: faithful.has(original) ? twin : original, offset: 0 } : [];
    });
    return { ...trial, entries };
  };
  return { faithful, again };
}
