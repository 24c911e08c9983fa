/** Each is well above what real CRD bundles need, and keeps hostile or accidental input from stalling the editor. */
export const LIMITS = {
  fileBytes: 16 * 1024 * 1024,
  /** Also the most that the API server accepts in one request. */
  documentBytes: 3 * 1024 * 1024,
  /** Per document, counting what aliases expand to. */
  nodes: 200_000,
  depth: 200,
  documentsPerFile: 50_000,
} as const;

/** Why a document cannot be read. The message never quotes the text, which may be a Secret's. */
export class ReadError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

export const TOO_MANY_NODES =
  "The document has more than 200,000 values, counting aliases. Split it into smaller ones.";
export const TOO_DEEP = `The document is nested more than ${LIMITS.depth} levels deep. Check its brackets and indentation.`;
export const TOO_LARGE = "The document is larger than 3 MiB, the most that the API server accepts. Split it.";
