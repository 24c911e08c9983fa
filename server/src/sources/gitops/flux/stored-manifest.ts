// Without its chart, a release is known only by what it last deployed. That still tells which hand edits an upgrade undoes.
import { objectAt } from "../../../base/json";
import { mapTexts, OPAQUE } from "../../../fields/opaque";
import type { ManifestFile } from "../../../manifest/manifest-file";
import { manifestOf } from "../../built-objects";
import type { Revision } from "../../helm/record/record";
import { inNamespace } from "../../helm/render/dry-run";
import { objectsOf } from "../../trace/prober";
import type { NoEdit, Place, Rendering, Trace } from "../../trace/rendering";

/** Below this length, a value would be found by chance. */
const SHORTEST_SECRET = 4;

export class StoredManifest implements Rendering {
  readonly manifest: ManifestFile;

  /** `secrets` are the texts among the release's values that came from a Secret. */
  constructor(
    { manifest, namespace }: Revision,
    secrets: readonly string[],
    private readonly place: Place,
  ) {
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
    this.manifest = manifestOf(objects);
  }

  uncertainties(): [] {
    return [];
  }

  trace(): Promise<Trace> {
    const remark = "This is based on what the release last deployed, because its chart is not available.";
    return Promise.resolve({ place: this.place, confirmed: false, related: [], remark });
  }

  origin(): Promise<Trace> {
    return this.trace();
  }

  likelyPlace(): Place {
    return this.place;
  }

  likelyOrigin(): Place {
    return this.place;
  }

  fieldsAt(): Promise<[]> {
    return Promise.resolve([]);
  }

  edit(): Promise<NoEdit> {
    return Promise.resolve({
      whyNot: "the chart is not available, so Fieldwise cannot tell which value sets this field.",
    });
  }
}
