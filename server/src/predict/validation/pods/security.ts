import { RELATIVE_PATH } from "../formats";
import {
  at,
  between,
  each,
  forbidden,
  forFields,
  isNot,
  oneOf,
  required,
  requiredIf,
  satisfies,
  struct,
  textThat,
  unique,
  when,
} from "../rules";

const ID = between(0, 2 ** 31 - 1);

const SECCOMP = struct(
  { type: [required, oneOf("Localhost RuntimeDefault Unconfined")], localhostProfile: RELATIVE_PATH },
  when("type", "Localhost", (profile) => {
    if (profile.at("localhostProfile").value === undefined)
      requiredIf("the type Localhost needs it")(profile.at("localhostProfile"));
  }),
  when("type", isNot("Localhost"), at("localhostProfile", forbidden("only the type Localhost has it"))),
);

const COMMON = {
  ...forFields("runAsUser runAsGroup", ID),
  seccompProfile: SECCOMP,
  appArmorProfile: struct({ type: [required, oneOf("Localhost RuntimeDefault Unconfined")] }),
};

const ESCALATES = "needs allowPrivilegeEscalation, which is false";

export const CONTAINER_SECURITY = struct(
  COMMON,
  when(
    "allowPrivilegeEscalation",
    "false",
    at(
      "privileged",
      satisfies((value) => value !== true, ESCALATES),
    ),
    at("capabilities.add", each(textThat((name) => name !== "CAP_SYS_ADMIN", ESCALATES))),
  ),
);

const SYSCTL_NAME = textThat(
  (name) => name.length <= 253 && name.split(/[./]/).every((part) => /^[a-z0-9]([-_a-z0-9]*[a-z0-9])?$/.test(part)),
  "must be the name of a kernel parameter, such as net.core.somaxconn",
);

export const POD_SECURITY = struct({
  ...COMMON,
  fsGroup: ID,
  supplementalGroups: each(ID),
  fsGroupChangePolicy: oneOf("Always OnRootMismatch"),
  sysctls: [each(struct({ name: [required, SYSCTL_NAME] })), unique("name")],
});
