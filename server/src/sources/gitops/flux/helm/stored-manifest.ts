// Without its chart, a release is known only by what it last deployed. That still tells which hand edits an upgrade undoes.
import { objectAt } from "../../../../base/json";
import { mapTexts, OPAQUE } from "../../../../fields/opaque";
import { objectsOf } from "../../../../manifest/manifest-file";
import { manifestOf } from "../../../built-objects";
import type { Revision } from "../../../helm/record/record";
import { inNamespace } from "../../../helm/render/dry-run";
import { SHORTEST_SECRET } from "../../../helm/render/render-release";
import { fixedRendering, type Place, type Rendering } from "../../../trace/rendering";

/** `secrets` are the texts among the release's values that came from a Secret. */
export function storedRendering(
  { manifest, namespace }: Revision,
  secrets: readonly string[],
  place: Place,
): Rendering {
  const telling = secrets
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .flatMap((text) => [text, Buffer.from(text).toString("base64")]);
  const objects = objectsOf(inNamespace(manifest, namespace)).map(({ value }) =>
    objectAt(
      mapTexts(value, (text, pointer) => {
        const isIdentity = pointer.length === 1 || (pointer.length === 2 && pointer[0] === "metadata");
        return !isIdentity && telling.some((secret) => text.includes(secret)) ? OPAQUE : text;
      }),
    ),
  );
  const remark = "This is based on what the release last deployed, because its chart is not available.";
  const whyNot = "the chart is not available, so Fieldwise cannot tell which value sets this field.";
  return fixedRendering(manifestOf(objects), () => ({ place, confirmed: false, related: [], remark }), whyNot);
}
