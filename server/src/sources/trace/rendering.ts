import type { Json, Pointer } from "../../base/json";
import type { ManifestObject } from "../../manifest/document";
import type { Lines } from "../../manifest/lines";
import type { ManifestFile } from "../../manifest/manifest-file";
import type { Span } from "../../manifest/source-node";
import type { Changes } from "../source-file";

/** A stretch of one of the user's files. */
export interface Place {
  readonly file: string;
  readonly lines: Lines;
  readonly span: Span;
  /** What stands there, in words for the user, such as "the patch". */
  readonly role: string;
}

export interface Trace {
  readonly place: Place;
  /** False where the place is only the nearest that could be confirmed. */
  readonly confirmed: boolean;
  readonly related: readonly Place[];
  /** A sentence for the finding, where the value comes from somewhere that no file shows. */
  readonly remark?: string;
}

export interface RenderedField {
  readonly object: ManifestObject;
  readonly pointer: Pointer;
  /** Set where an edit may make the same change in other fields too, as taking back a label does. */
  readonly mayRepeat?: boolean;
}

/** A field whose rendered value cannot be trusted to be the one that will be deployed. */
export interface Uncertainty {
  readonly pointer: Pointer;
  readonly why: string;
  /** Set where the value comes from a Secret, so that the live one is never shown. */
  readonly isSecret?: true;
  /** Set where each render makes a new value, so that the deploy is certain to change the field. */
  readonly isFresh?: boolean;
  /** Set where the text is only a placeholder, so that it is in doubt whoever owns the field. */
  readonly isUnfilled?: true;
}

/** With `add`, the field is not in the output yet, and its pointer says where it belongs. */
export type FixKind = "remove" | "use-live" | "add";

export interface FileEdit {
  readonly file: string;
  readonly before: string;
  readonly after: string;
}

/** `whyNot` is the rest of a sentence that starts with "There is no fix, because". */
export type Edit = FileEdit | { readonly whyNot: string };

/** The output of one render. Tracing runs the program again, so it is done only on request. */
export interface Rendering {
  readonly manifest: ManifestFile;
  uncertainties(object: ManifestObject): readonly Uncertainty[];
  /** The output with other text in some files. Absent where no file feeds it. Rejects with a SourceError. */
  renderWith?(changed: Changes): Promise<ManifestFile>;
  /** The line to edit in order to change a field. Of several that feed it, the one that differs from `live`. */
  trace(field: RenderedField, live: Json | undefined): Promise<Trace>;
  /** The nearest place to a field in the file that its object comes from. */
  origin(field: RenderedField): Promise<Trace>;
  /** Guesses at what `trace` and `origin` will find. They run no program. */
  likelyPlace(field: RenderedField, live: Json | undefined): Place;
  likelyOrigin(field: RenderedField): Place;
  /** The rendered fields that a place in a source file feeds. */
  fieldsAt(file: string, offset: number): Promise<RenderedField[]>;
  /** An edit that removes the field or gives it the live value and, as a trial render shows, changes nothing else. */
  edit(field: RenderedField, live: Json | undefined, how: FixKind): Promise<Edit>;
  /** The same in this environment's own patch or values. Undefined if `edit` makes it there anyway, or there is no such place. */
  override?(field: RenderedField, live: Json, how: FixKind): Promise<Edit | undefined>;
}

/** A text that no value feeds: each field stands where `traceOf` says, and none has a fix. */
export function fixedRendering(
  manifest: ManifestFile,
  traceOf: (field: RenderedField) => Trace,
  whyNot: string,
): Rendering {
  const trace = (field: RenderedField): Promise<Trace> => Promise.resolve(traceOf(field));
  const placeOf = (field: RenderedField): Place => traceOf(field).place;
  return {
    manifest,
    uncertainties: () => [],
    trace,
    origin: trace,
    likelyPlace: placeOf,
    likelyOrigin: placeOf,
    fieldsAt: () => Promise.resolve([]),
    edit: () => Promise.resolve({ whyNot }),
  };
}
