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

export function tooManyNodes(offset: number): ReadError {
  const limit = LIMITS.nodes.toLocaleString("en");
  return new ReadError(
    `The document has more than ${limit} values, counting aliases. Split it into smaller ones.`,
    offset,
  );
}

export function tooDeep(offset: number): ReadError {
  return new ReadError(
    `The document is nested more than ${LIMITS.depth} levels deep. Check its brackets and indentation.`,
    offset,
  );
}

export function tooLarge(offset: number): ReadError {
  return new ReadError("The document is larger than 3 MiB, the most that the API server accepts. Split it.", offset);
}
