import type { Json } from "../base/json";

const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,2})|([KMGTPE])i|([numkMGTPE]))?$/;
const DECIMAL_EXPONENTS: Readonly<Record<string, number>> = {
  n: -9,
  u: -6,
  m: -3,
  k: 3,
  M: 6,
  G: 9,
  T: 12,
  P: 15,
  E: 18,
};

/** The amount in billionths, rounded up as Kubernetes does; undefined if the value is no quantity. */
function nanoUnits(value: Json | undefined): bigint | undefined {
  if (typeof value !== "string" && typeof value !== "number" && typeof value !== "bigint") return undefined;
  const [, sign, whole = "", fraction = "", exponent, binary, decimal] = QUANTITY.exec(String(value)) ?? [];
  if (whole + fraction === "") return undefined;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? "KMGTPE".indexOf(binary) + 1 : 0);
  const shift = 9 - fraction.length + Number(exponent ?? DECIMAL_EXPONENTS[decimal ?? ""] ?? 0);
  const scale = 10n ** BigInt(Math.abs(shift));
  const amount = shift >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === "-" ? -amount : amount;
}

export function sameQuantity(a: Json | undefined, b: Json | undefined): boolean {
  const amount = nanoUnits(a);
  return amount !== undefined && amount === nanoUnits(b);
}
