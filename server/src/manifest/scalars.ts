import { fromInteger, type Scalar } from "../base/json";

const WORDS = new Map<string, Scalar>([
  ...["y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"].map((word) => [word, true] as const),
  ...["n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"].map((word) => [word, false] as const),
  ...["", "~", "null", "Null", "NULL"].map((word) => [word, null] as const),
]);

const INTEGER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

/** An unquoted scalar as kubectl reads it, which is neither YAML 1.1 nor 1.2. `.inf` and `.nan` give NaN. */
export function resolvePlain(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text)) return text;
  if (NOT_FINITE.test(text)) return NaN;
  // After a leading dot, an underscore counts only between two digits.
  const digits = text.replace(text.startsWith(".") ? /(?<=\d)_(?=\d)/g : /_/g, "");
  const integer = readInteger(digits);
  if (integer !== undefined) return fromInteger(integer);
  const float = FLOAT.test(digits) ? Number(digits) : NaN;
  if (!Number.isFinite(float)) return text;
  // JSON spells a whole float like an integer, and it is read back as one.
  return Number.isInteger(float) && Math.abs(float) < 1e21 ? fromInteger(BigInt(String(float))) : float;
}

function readInteger(digits: string): bigint | undefined {
  const [, sign, body] = INTEGER.exec(digits) ?? [];
  if (body === undefined) return undefined;
  const magnitude = BigInt(/^0\d/.test(body) ? `0o${body}` : body);
  const fits = sign === "" ? magnitude < 2n ** 64n : magnitude < 2n ** 63n || (sign === "-" && magnitude === 2n ** 63n);
  if (!fits) return undefined;
  return sign === "-" ? -magnitude : magnitude;
}

/** A scalar under an explicit tag such as `!!str`; undefined if the text does not fit the tag. */
export function resolveTagged(text: string, tag: string): Scalar | undefined {
  const plain = resolvePlain(text);
  const isNumber = typeof plain === "number" || typeof plain === "bigint";
  switch (tag.replace("tag:yaml.org,2002:", "!!")) {
    case "!!int":
      return isNumber && readInteger(text.replaceAll("_", "")) !== undefined ? plain : undefined;
    case "!!float":
      return isNumber ? plain : undefined;
    case "!!bool":
      return typeof plain === "boolean" ? plain : undefined;
    case "!!null":
      return plain === null ? null : undefined;
    case "!!binary":
      return /^[A-Za-z\d+/\r\n]*={0,2}\s*$/.test(text) ? Buffer.from(text, "base64").toString() : undefined;
    default:
      return text;
  }
}

/** The JSON key that kubectl makes of a scalar key, if it can. It prints floats with Go's `%g` at single precision. */
export function keyText(key: Exclude<Scalar, null>, source: string): string | undefined {
  if (typeof key === "string" || typeof key === "boolean") return String(key);
  if (Number.isNaN(key)) return source.toLowerCase().replace("+", "");
  const integer = readInteger(source.replaceAll("_", ""));
  if (integer !== undefined) return integer < 2n ** 63n ? String(integer) : undefined;
  const single = Math.fround(Number(key));
  if (!Number.isFinite(single)) return single > 0 ? ".inf" : "-.inf";
  if (single === 0) return source.startsWith("-") ? "-0" : "0";
  let precision = 1;
  while (Math.fround(Number(single.toPrecision(precision))) !== single) precision++;
  const [mantissa = "", power = ""] = single.toExponential(precision - 1).split("e");
  const exponent = Number(power);
  if (exponent >= -4 && exponent < 6) return String(Number(single.toPrecision(precision)));
  return `${mantissa}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
}
