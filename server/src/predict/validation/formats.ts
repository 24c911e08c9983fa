// The shapes of names, ports, paths and addresses.
import { nanoUnits, WHOLE } from "../../fields/quantity";
import { between, inMinors, satisfies, textThat, unlessEmpty, type Rule } from "./rules";

const LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";
const DNS_NAME = new RegExp(`^${LABEL}(?:\\.${LABEL})*$`);
const ENDS = "and start and end with a letter or digit";

export const isDnsName = (text: string): boolean => text.length <= 253 && DNS_NAME.test(text);
const isDnsLabel = (text: string): boolean => text.length <= 63 && !text.includes(".") && DNS_NAME.test(text);
const isLabelValue = (text: string): boolean => text.length <= 63 && /^[A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?$/.test(text);

export function isQualifiedName(text: string): boolean {
  const slash = text.indexOf("/");
  return isLabelValue(text.slice(slash + 1)) && (slash < 0 || isDnsName(text.slice(0, slash)));
}

export const dnsNameAfter = (strip: RegExp, put = ""): Rule =>
  textThat(
    (text) => isDnsName(text.replace(strip, put)),
    `must be at most 253 lowercase letters, digits, "-" and ".", ${ENDS}`,
  );

export const DNS_SUBDOMAIN = dnsNameAfter(/^/);
export const DNS_LABEL = textThat(isDnsLabel, `must be at most 63 lowercase letters, digits and "-", ${ENDS}`);
export const LABEL_VALUE = unlessEmpty(
  textThat(isLabelValue, `must be at most 63 letters, digits, "-", "_" and ".", ${ENDS}`),
);
export const QUALIFIED = `must be at most 63 letters, digits, "-", "_" and ".", ${ENDS}, after an optional prefix such as "example.com/"`;
export const QUALIFIED_NAME = textThat(isQualifiedName, QUALIFIED);

export const isDataKey = (text: string): boolean => /^(?!\.$|\.\.)[-\w.]{1,253}$/.test(text);
export const DATA_KEY = 'must be at most 253 letters, digits, "-", "_" and ".", and not start with ".."';

export const STARTS_WITH_LETTER = textThat((text) => !/^\d/.test(text), "must start with a letter");
/** Later releases let the name of a Service start with a digit. */
export const SERVICE_NAME = [DNS_LABEL, inMinors(0, 35, STARTS_WITH_LETTER)];

export const PATH_SEGMENT = textThat(
  (text) => !/^\.\.?$|[/%]/.test(text),
  'must not be "." or "..", or contain "/" or "%"',
);

/** Rules for the keys of a map. */
export function keysThat(test: (key: string) => boolean, detail: string): Rule {
  return (field) => {
    for (const entry of field.entries) if (!test(entry.key)) entry.refuse("Forbidden", `the key ${detail}`);
  };
}

export const PORT_NUMBER = between(1, 65_535);
export const PORT_NAME = textThat(
  (text) => text.length <= 15 && isDnsLabel(text) && /[a-z]/.test(text) && !text.includes("--"),
  `as the name of a port, it must be at most 15 lowercase letters, digits and single "-", have a letter, ${ENDS}`,
);
export const PORT = [PORT_NUMBER, PORT_NAME];

export const NO_BACKSTEPS = textThat((text) => !text.split("/").includes(".."), 'must not contain ".."');
export const RELATIVE_PATH = [textThat((text) => !text.startsWith("/"), "must be a relative path"), NO_BACKSTEPS];
export const ABSOLUTE_PATH = textThat((text) => text.startsWith("/"), "must be an absolute path");

/** Older fields allow leading zeros, so this does. */
export const isIpv4 = (text: string): boolean =>
  /^\d+(\.\d+){3}$/.test(text) && text.split(".").every((part) => Number(part) < 256);
export const isIpv6 = (text: string): boolean =>
  /^[\da-f.]*:[\da-f:.]*$/i.test(text) && URL.canParse(`http://[${text.replace(/\b0+(?=\w)/g, "")}]`);
export const isIp = (text: string): boolean => isIpv4(text) || isIpv6(text);

export function isCidr(text: string): boolean {
  const [, address = "", bits] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  return isIpv4(address) ? Number(bits) <= 32 : isIpv6(address) && Number(bits) <= 128;
}

export const IP = textThat(isIp, "must be an IP address");
export const CIDR = textThat((text) => isCidr(text.trim()), "must be a range of addresses, such as 192.0.2.0/24");

export function quantityThat(test: (nanos: bigint) => boolean, detail: string): Rule {
  return satisfies((value) => {
    const amount = nanoUnits(value);
    return amount === undefined || test(amount);
  }, detail);
}

export const NOT_NEGATIVE_QUANTITY = quantityThat((amount) => amount >= 0n, "must not be negative");
export const POSITIVE_QUANTITY = quantityThat((amount) => amount > 0n, "must be greater than zero");
export const WHOLE_QUANTITY = quantityThat((amount) => amount % WHOLE === 0n, "must be a whole number");

export const COUNT_OR_PERCENT = [
  between(0, Infinity),
  textThat((text) => /^\d+%$/.test(text), 'must be a number without quotes, or a percentage such as "25%"'),
];
export const COUNT_OR_SHARE = [
  ...COUNT_OR_PERCENT,
  textThat((text) => !(parseInt(text) > 100 && text.endsWith("%")), "must be at most 100%"),
];

export const isBase64 = (text: string): boolean => text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text);
