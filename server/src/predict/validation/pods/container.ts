import { DNS_LABEL, NO_BACKSTEPS, PORT, PORT_NAME, PORT_NUMBER, RELATIVE_PATH } from "../formats";
import {
  all,
  at,
  atMostOne,
  each,
  forbidden,
  forFields,
  inMinors,
  isNot,
  NOT_NEGATIVE,
  oneAlternative,
  oneOf,
  only,
  POSITIVE,
  required,
  satisfies,
  struct,
  textThat,
  unique,
  when,
  type Rule,
} from "../rules";
import { ENV, ENV_FROM } from "./environment";
import { RESOURCES } from "./resources";
import { CONTAINER_SECURITY } from "./security";

export const PROTOCOL = oneOf("SCTP TCP UDP");
export const PULL_POLICY = oneOf("Always IfNotPresent Never");

const TIMINGS = "initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold";
const HEADER_NAME = textThat((name) => /^[-A-Za-z0-9]+$/.test(name), 'must be letters, digits and "-"');

const HANDLER = struct(
  {
    exec: struct({ command: required }),
    httpGet: struct({
      port: [required, ...PORT],
      scheme: oneOf("HTTP HTTPS"),
      httpHeaders: each(struct({ name: [required, HEADER_NAME] })),
    }),
    ...forFields("tcpSocket grpc", struct({ port: [required, ...PORT] })),
  },
  oneAlternative("an action, such as httpGet or exec", `${TIMINGS} terminationGracePeriodSeconds`),
);

const PROBE = all(HANDLER, struct({ ...forFields(TIMINGS, NOT_NEGATIVE), terminationGracePeriodSeconds: POSITIVE }));

const MOUNT = struct(
  {
    ...forFields("name mountPath", required),
    ...forFields("subPath subPathExpr", RELATIVE_PATH),
    mountPropagation: oneOf("Bidirectional HostToContainer None"),
  },
  atMostOne("subPath subPathExpr"),
);

const ONLY_IF_PRIVILEGED: Rule = at(
  "mountPropagation",
  textThat((mode) => mode !== "Bidirectional", "only a privileged container may use it"),
);

const COMMON = struct(
  {
    name: [required, DNS_LABEL],
    image: required,
    imagePullPolicy: PULL_POLICY,
    terminationMessagePolicy: oneOf("FallbackToLogsOnError File"),
    ports: [
      each(
        struct({ name: PORT_NAME, containerPort: [required, PORT_NUMBER], hostPort: PORT_NUMBER, protocol: PROTOCOL }),
      ),
      unique("name"),
    ],
    env: ENV,
    envFrom: ENV_FROM,
    volumeMounts: [each(MOUNT), unique("mountPath")],
    volumeDevices: [
      each(struct({ name: required, devicePath: [required, NO_BACKSTEPS] })),
      unique("name"),
      unique("devicePath"),
    ],
    resources: RESOURCES,
    securityContext: CONTAINER_SECURITY,
    lifecycle: struct(forFields("postStart preStop", HANDLER)),
    ...forFields("livenessProbe startupProbe", [
      PROBE,
      at(
        "successThreshold",
        satisfies((value) => value === 1, "must be 1"),
      ),
    ]),
    readinessProbe: [PROBE, at("terminationGracePeriodSeconds", forbidden("a readiness probe does not have it"))],
  },
  when("securityContext.privileged", isNot("true"), at("volumeMounts", each(ONLY_IF_PRIVILEGED))),
);

export const CONTAINER = all(COMMON, inMinors(0, 33, at("restartPolicy", forbidden("only an init container has it"))));

export const INIT_CONTAINER = all(
  COMMON,
  inMinors(0, 33, at("restartPolicy", only("Always"))),
  when(
    "restartPolicy",
    isNot("Always"),
    struct(
      forFields(
        "lifecycle livenessProbe readinessProbe startupProbe",
        forbidden("an init container has it only with restartPolicy Always"),
      ),
    ),
  ),
);
