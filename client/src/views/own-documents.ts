// The URIs of the read-only documents that Fieldwise makes. Each says which file it was opened from.
import { Uri } from "vscode";
import type { LiveTarget } from "../../../server/src/lsp/messages";

export const LIVE_SCHEME = "fieldwise-live";
export const PREVIEW_SCHEME = "fieldwise-preview";
/** The right side of a preview that asks a question, which has buttons in its title bar. */
export const QUESTION_SCHEME = "fieldwise-question";

/** `from` is empty for a document that belongs to no file. */
export type DocumentOrigin = Pick<LiveTarget, "from"> & Partial<LiveTarget>;

export function ownUri(scheme: string, path: string, origin: DocumentOrigin): Uri {
  return Uri.from({ scheme, path, query: JSON.stringify(origin) });
}

/** Undefined for any other document. */
export function originOf({ scheme, query }: Uri): DocumentOrigin | undefined {
  const isOwn = [LIVE_SCHEME, PREVIEW_SCHEME, QUESTION_SCHEME].includes(scheme) && query !== "";
  return isOwn ? (JSON.parse(query) as DocumentOrigin) : undefined;
}
