// ConfigMaps and Secrets.
import { dig, parseObject } from "../../../base/json";
import { frozen, frozenExcept, onUpdate, onUpdateIf } from "../changes";
import type { Field } from "../field";
import { DATA_KEY, DNS_SUBDOMAIN, isDataKey, keysThat } from "../formats";
import { at, forFields, required, requiredIf, struct, when, type Rule } from "../rules";

const MOST_BYTES = 1024 * 1024;

const DATA: Rule = (object) => {
  const sections = [object.at("data"), object.at("binaryData")];
  const bytesOf = ({ text, type }: Field): number =>
    Buffer.byteLength(text, type.schema.format === "byte" ? "base64" : "utf8");
  sections.forEach(keysThat(isDataKey, DATA_KEY));
  if (sections.flatMap(({ entries }) => entries).reduce((sum, entry) => sum + bytesOf(entry), 0) > MOST_BYTES)
    sections.find(({ isSet }) => isSet)?.refuse("Too long", `the values may hold at most ${MOST_BYTES} bytes together`);
};

const COMMON = struct(
  { "metadata.name": DNS_SUBDOMAIN },
  DATA,
  onUpdateIf(
    ({ old }) => dig(old, "immutable") === true,
    struct(forFields("immutable data binaryData", frozenExcept(undefined, "the live object has immutable: true"))),
  ),
);

export const CONFIG_MAP = struct({}, COMMON, (object) => {
  for (const entry of object.at("binaryData").entries) {
    const twin = object.at("data", entry.key);
    if (twin.value !== undefined) entry.refuse("Forbidden", "data has this key too", [twin]);
  }
});

/** A Secret of the type has one of these keys. The value may be empty. */
function hasKey(type: string, first: string, ...others: string[]): Rule {
  return when("type", type, (secret) => {
    if ([first, ...others].every((key) => secret.at("data", key).value === undefined))
      secret.at("data", first).refuse("Required value", `the type ${type} needs ${[first, ...others].join(" or ")}`);
  });
}

function hasJson(type: string, key: string): Rule[] {
  const isMap = ({ text }: Field): boolean => {
    const json = Buffer.from(text, "base64").toString();
    return json.trim() === "null" || parseObject(json) !== undefined;
  };
  return [
    hasKey(type, key),
    when("type", type, (secret) => {
      const entry = secret.at("data", key);
      if (entry.value !== undefined && !isMap(entry)) entry.refuse("Invalid value", "must hold a JSON object");
    }),
  ];
}

export const SECRET = struct(
  {},
  COMMON,
  hasKey("kubernetes.io/tls", "tls.crt"),
  hasKey("kubernetes.io/tls", "tls.key"),
  hasKey("kubernetes.io/basic-auth", "username", "password"),
  when("type", "kubernetes.io/ssh-auth", at("data.ssh-privatekey", required)),
  hasJson("kubernetes.io/dockerconfigjson", ".dockerconfigjson"),
  hasJson("kubernetes.io/dockercfg", ".dockercfg"),
  when("type", "kubernetes.io/service-account-token", (secret) =>
    requiredIf("a token names its account")(secret.at("metadata", "annotations", "kubernetes.io/service-account.name")),
  ),
  onUpdate(at("type", frozen)),
);
