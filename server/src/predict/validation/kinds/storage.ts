// PersistentVolumes, and the classes and drivers that provide them.
import { textsIn } from "../../../fields/secret";
import { frozen, frozenExcept, onUpdate, onUpdateIf } from "../changes";
import { DNS_SUBDOMAIN, isQualifiedName, NO_BACKSTEPS, POSITIVE_QUANTITY, QUALIFIED, QUALIFIED_NAME } from "../formats";
import { NODE_SELECTOR } from "../pods/scheduling";
import { SHARED_SOURCES } from "../pods/volumes";
import {
  at,
  each,
  forFields,
  inMinors,
  isSet,
  oneAlternative,
  oneOf,
  only,
  required,
  requiredIf,
  struct,
  textThat,
  unlessEmpty,
  when,
  wordsOf,
} from "../rules";
import { ACCESS_MODES, VOLUME_MODE } from "./claim";

const BESIDE_SOURCE =
  "accessModes capacity claimRef mountOptions nodeAffinity persistentVolumeReclaimPolicy storageClassName volumeAttributesClassName";

export const PERSISTENT_VOLUME = struct({
  "metadata.name": DNS_SUBDOMAIN,
  spec: struct(
    {
      ...SHARED_SOURCES,
      accessModes: ACCESS_MODES,
      "capacity.storage": [required, POSITIVE_QUANTITY],
      persistentVolumeReclaimPolicy: oneOf("Delete Recycle Retain"),
      storageClassName: DNS_SUBDOMAIN,
      volumeMode: VOLUME_MODE,
      nodeAffinity: struct({ required: [required, NODE_SELECTOR] }),
      local: struct({ path: [required, NO_BACKSTEPS] }),
    },
    at("csi", struct({ volumeHandle: required })),
    oneAlternative("a source, such as csi or nfs", `${BESIDE_SOURCE} volumeMode`),
    when("local", isSet, at("nodeAffinity", requiredIf("a local volume needs it"))),
    onUpdate(frozenExcept(new RegExp(`^(${wordsOf(BESIDE_SOURCE).join("|")}|csi\\.controllerExpandSecretRef)(\\.|$)`))),
    // A key may move from a beta label to its successor.
    onUpdateIf(
      (spec) =>
        spec.at("nodeAffinity").old !== undefined &&
        !textsIn(spec.at("nodeAffinity").old).some((text) => text.includes("beta.kubernetes.io/")),
      inMinors(0, 34, at("nodeAffinity", frozen)),
    ),
  ),
});

export const STORAGE_CLASS = struct(
  {
    "metadata.name": DNS_SUBDOMAIN,
    provisioner: [required, textThat((name) => isQualifiedName(name.toLowerCase()), QUALIFIED)],
    reclaimPolicy: unlessEmpty(only("Delete Retain")),
    volumeBindingMode: oneOf("Immediate WaitForFirstConsumer"),
    allowedTopologies: each(
      at("matchLabelExpressions", each(struct({ key: [required, QUALIFIED_NAME], values: required }))),
    ),
  },
  onUpdate(struct(forFields("provisioner parameters reclaimPolicy volumeBindingMode", frozen))),
);

export const CSI_DRIVER = struct({
  spec: struct(
    {
      fsGroupPolicy: oneOf("File None ReadWriteOnceWithFSType"),
      volumeLifecycleModes: each(oneOf("Ephemeral Persistent")),
    },
    onUpdate(struct(forFields("attachRequired volumeLifecycleModes", frozen))),
  ),
});
