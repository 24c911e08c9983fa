import type { Json } from "../base/json";

const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,2})|([KMGTPE])i|([numkMGTPE]))?$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/** One whole unit, in billionths. */
export const WHOLE = 1_000_000_000n;

/** The amount in billionths, rounded up as Kubernetes does; undefined if the value is no quantity. */
export function nanoUnits(value: Json | undefined): bigint | undefined {
  if (typeof value !== "string" && typeof value !== "number" && typeof value !== "bigint") return undefined;
  const [, sign, whole = "", fraction = "", exponent, binary, decimal] = QUANTITY.exec(String(value).trim()) ?? [];
  if (whole + fraction === "") return undefined;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? "KMGTPE".indexOf(binary) + 1 : 0);
  const shift = 9 - fraction.length + Number(exponent ?? DECIMAL_SUFFIXES.indexOf(decimal ?? "") * 3 - 9);
  const scale = 10n ** BigInt(Math.abs(shift));
  const amount = shift >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === "-" ? -amount : amount;
}

export function sameQuantity(a: Json | undefined, b: Json | undefined): boolean {
  const amount = nanoUnits(a);
  return amount !== undefined && amount === nanoUnits(b);
}

/** The spelling in which the server writes a quantity: a whole number with the largest suffix of the same family. */
export function canonicalQuantity(value: Json): Json {
  const amount = nanoUnits(value);
  if (amount === undefined || typeof value === "object") return value;
  if (amount === 0n) return "0";
  const [, , , , exponent, binary] = QUANTITY.exec(String(value).trim()) ?? [];
  const isBinary =
    binary !== undefined && amount % WHOLE === 0n && (amount >= 1024n * WHOLE || amount <= -1024n * WHOLE);
  const [base, suffixes] = isBinary ? [1024n, BINARY_SUFFIXES] : [1000n, DECIMAL_SUFFIXES];
  let [digits, step] = [isBinary ? amount / WHOLE : amount, 0];
  for (; digits % base === 0n && step < suffixes.length - 1; step++) digits /= base;
  return `${digits}${exponent !== undefined && step !== 3 ? `e${step * 3 - 9}` : (suffixes[step] ?? "")}`;
}
