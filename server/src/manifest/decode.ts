/** Bytes as kubectl decodes them: a byte order mark selects UTF-8 or UTF-16, and anything else is UTF-8. */
export function decodeText(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const pairs = (): Buffer => Buffer.from(buffer.subarray(2, buffer.length - (buffer.length % 2)));
  if (buffer[0] === 0xff && buffer[1] === 0xfe) return pairs().toString("utf16le");
  if (buffer[0] === 0xfe && buffer[1] === 0xff) return pairs().swap16().toString("utf16le");
  return buffer.toString("utf8").replace(/^\ufeff/, "");
}
