import { stringsAt } from "../../../base/json";
import { DNS_SUBDOMAIN, isDnsName, PORT_NUMBER } from "../formats";
import { SELECTOR } from "../metadata";
import {
  between,
  each,
  forFields,
  oneAlternative,
  oneOf,
  only,
  required,
  satisfies,
  struct,
  textThat,
  unique,
} from "../rules";

const WILDCARD_ALONE = satisfies(
  (list) => !Array.isArray(list) || list.length === 1 || !list.includes("*"),
  'with "*", it must have no other item',
);

export const CLIENT_CONFIG = struct(
  {
    url: textThat(
      (url) => /^https:\/\/[^/@?#]+(\/[^?#]*)?[?#]?$/i.test(url),
      "must be an https address without a user, a query or a fragment",
    ),
    service: struct({
      ...forFields("name namespace", required),
      port: PORT_NUMBER,
      path: textThat(
        (path) =>
          path.length === 0 ||
          path === "/" ||
          (path.startsWith("/") && path.slice(1).replace(/\/$/, "").split("/").every(isDnsName)),
        'must start with "/", and have only lowercase letters, digits, "-" and "." in each part',
      ),
    }),
  },
  oneAlternative("a url or a service", "caBundle"),
);

const RULE = struct({
  operations: [required, WILDCARD_ALONE, each(oneOf("* CONNECT CREATE DELETE UPDATE"))],
  ...forFields("apiGroups apiVersions", [required, WILDCARD_ALONE]),
  resources: [required, each(required)],
  scope: oneOf("* Cluster Namespaced"),
});

const WEBHOOK = struct({
  name: [
    required,
    textThat(
      (name) => isDnsName(name) && name.split(".").length > 2,
      "must be a domain name with at least three parts",
    ),
  ],
  clientConfig: CLIENT_CONFIG,
  rules: each(RULE),
  sideEffects: [required, only("None NoneOnDryRun")],
  admissionReviewVersions: [
    required,
    unique(),
    satisfies(
      (versions) => stringsAt(versions).some((version) => version === "v1" || version === "v1beta1"),
      "must include v1 or v1beta1",
    ),
  ],
  failurePolicy: oneOf("Fail Ignore"),
  matchPolicy: oneOf("Equivalent Exact"),
  reinvocationPolicy: oneOf("IfNeeded Never"),
  timeoutSeconds: between(1, 30),
  matchConditions: each(struct(forFields("name expression", required))),
  ...forFields("namespaceSelector objectSelector", SELECTOR),
});

export const WEBHOOK_CONFIGURATION = struct({
  "metadata.name": DNS_SUBDOMAIN,
  webhooks: [each(WEBHOOK), unique("name")],
});
