import { frozen, onUpdate } from "../changes";
import {
  ABSOLUTE_PATH,
  DNS_LABEL,
  DNS_SUBDOMAIN,
  dnsNameAfter,
  isIpv4,
  PATH_SEGMENT,
  PORT_NAME,
  PORT_NUMBER,
  SERVICE_NAME,
} from "../formats";
import {
  at,
  each,
  forbidden,
  forFields,
  oneAlternative,
  oneOf,
  required,
  requiredIf,
  struct,
  textThat,
  when,
} from "../rules";

const HOST = dnsNameAfter(/^\*\./);

const REFERENCE = { ...forFields("kind name", [required, PATH_SEGMENT]), apiGroup: DNS_SUBDOMAIN };

const BACKEND = struct(
  {
    service: struct({
      name: [required, ...SERVICE_NAME],
      port: struct({ name: PORT_NAME, number: PORT_NUMBER }, oneAlternative("a name or a number")),
    }),
    resource: struct(REFERENCE),
  },
  oneAlternative("a service or a resource"),
);

const PLAIN_PATH = textThat(
  (path) => !/\/\/|\/\.\.?(\/|$)|%2f/i.test(path),
  'must not contain "//", "/./", "/../" or "%2F"',
);

const PATH = struct(
  { pathType: [required, oneOf("Exact ImplementationSpecific Prefix")], path: ABSOLUTE_PATH, backend: BACKEND },
  when("pathType", "Exact Prefix", at("path", required, PLAIN_PATH)),
);

export const INGRESS = struct({
  "metadata.name": DNS_SUBDOMAIN,
  spec: struct(
    {
      ingressClassName: DNS_SUBDOMAIN,
      defaultBackend: BACKEND,
      rules: each(
        struct({
          host: [HOST, textThat((host) => !isIpv4(host), "must be a name, not an address")],
          http: struct({ paths: [required, each(PATH)] }),
        }),
      ),
      tls: each(struct({ hosts: each(HOST), secretName: DNS_SUBDOMAIN })),
    },
    when(
      "defaultBackend",
      ({ isSet }) => !isSet,
      at("rules", requiredIf("an Ingress needs rules or a defaultBackend")),
    ),
  ),
});

export const INGRESS_CLASS = struct({
  "metadata.name": DNS_SUBDOMAIN,
  spec: struct(
    {
      controller: [
        required,
        textThat(
          (name) => /^[a-z0-9][-a-z0-9.]*\/./.test(name),
          "must be a domain and a path, such as example.com/ingress",
        ),
      ],
      parameters: struct(
        { ...REFERENCE, scope: oneOf("Cluster Namespace") },
        when("scope", "Namespace", at("namespace", required, DNS_LABEL)),
        when("scope", "Cluster", at("namespace", forbidden("only the scope Namespace has it"))),
      ),
    },
    onUpdate(at("controller", frozen)),
  ),
});
