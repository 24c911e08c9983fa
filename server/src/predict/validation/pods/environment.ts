// A container's variables, and the downward API, which volumes use too.
import { DATA_KEY, DNS_SUBDOMAIN, dnsNameAfter, isDataKey, isQualifiedName } from "../formats";
import {
  at,
  atMostOne,
  each,
  forFields,
  inMinors,
  oneAlternative,
  only,
  required,
  struct,
  textThat,
  when,
  wordsOf,
  type Rule,
} from "../rules";

export function podField(paths: string): Rule {
  const isSupported = (path: string): boolean => {
    const [, section, key = ""] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(path) ?? [];
    return section
      ? isQualifiedName(section === "labels" ? key : key.toLowerCase())
      : [...wordsOf(paths), "spec.host"].includes(path);
  };
  const detail = `must be one of ${wordsOf(paths).join(", ")}, or name a label or annotation as in metadata.labels['app']`;
  return struct({ apiVersion: only("v1"), fieldPath: [required, textThat(isSupported, detail)] });
}

export const RESOURCE_FIELD = struct(
  {
    resource: [
      required,
      textThat(
        (name) => /^(limits|requests)\.(cpu$|memory$|ephemeral-storage$|hugepages-)/.test(name),
        "must be the limits or requests of cpu, memory, ephemeral-storage or huge pages, such as limits.cpu",
      ),
    ],
  },
  when(
    "resource",
    "limits.cpu requests.cpu",
    at(
      "divisor",
      textThat((text) => /^(0|1m?)$/.test(text), "must be 1 or 1m"),
    ),
  ),
  at(
    "divisor",
    textThat((text) => /^(0|1(m|k|Ki|[MGTPE]i?)?)$/.test(text), "must be one unit, such as 1 or 1Mi"),
  ),
);

const VARIABLE_NAME = [
  textThat((name) => /^[ -<>-~]+$/.test(name), 'must be printable ASCII without "="'),
  inMinors(
    0,
    31,
    textThat(
      (name) => /^[-._a-zA-Z][-.\w]*$/.test(name),
      'must be letters, digits, "_", "-" and ".", and not start with a digit',
    ),
  ),
];

const KEY_REFERENCE = struct({ name: [required, DNS_SUBDOMAIN], key: [required, textThat(isDataKey, DATA_KEY)] });

export const ENV = each(
  struct(
    {
      name: [required, ...VARIABLE_NAME],
      valueFrom: struct(
        {
          fieldRef: podField(`metadata.name metadata.namespace metadata.uid spec.nodeName spec.serviceAccountName
            status.hostIP status.hostIPs status.podIP status.podIPs`),
          resourceFieldRef: RESOURCE_FIELD,
          ...forFields("configMapKeyRef secretKeyRef", KEY_REFERENCE),
        },
        oneAlternative("a source, such as secretKeyRef or fieldRef"),
      ),
    },
    atMostOne("value valueFrom"),
  ),
);

export const ENV_FROM = each(
  struct(
    {
      prefix: VARIABLE_NAME,
      ...forFields("configMapRef secretRef", struct({ name: [required, dnsNameAfter(/.-$/, "a")] })),
    },
    oneAlternative("a configMapRef or a secretRef", "prefix"),
  ),
);
