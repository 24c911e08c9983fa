import { ABSOLUTE_PATH, DNS_LABEL, isDnsName, NO_BACKSTEPS, NOT_NEGATIVE_QUANTITY, RELATIVE_PATH } from "../formats";
import { CLAIM_SPEC } from "../kinds/claim";
import { TEMPLATE_METADATA } from "../metadata";
import {
  all,
  between,
  distinct,
  each,
  forFields,
  oneAlternative,
  oneOf,
  required,
  struct,
  textThat,
  unique,
  unlessEmpty,
  type Rule,
} from "../rules";
import { podField, RESOURCE_FIELD } from "./environment";

const MODE = between(0, 0o777);
const FILE = {
  path: [required, ...RELATIVE_PATH, textThat((path) => !/^\.\.[^/]/.test(path), 'must not start with ".."')],
  mode: MODE,
};
const KEYS = each(struct({ key: required, ...FILE }));

const POD_FILES = each(
  struct(
    {
      ...FILE,
      fieldRef: podField("metadata.name metadata.namespace metadata.labels metadata.annotations metadata.uid"),
      resourceFieldRef: [RESOURCE_FIELD, struct({ containerName: required })],
    },
    oneAlternative("a fieldRef or a resourceFieldRef", "path mode"),
  ),
);

const PROJECTION = struct({
  ...forFields("secret configMap", struct({ name: required, items: KEYS })),
  downwardAPI: struct({ items: POD_FILES }),
  serviceAccountToken: struct({ path: required, expirationSeconds: between(600, 2 ** 32) }),
});

const DISTINCT_FILES: Rule = (sources) =>
  distinct(
    sources.items.flatMap((source) => source.entries.flatMap((kind) => kind.at("items").items)),
    "path",
  );

export const DRIVER_NAME = textThat(
  (name) => name.length <= 63 && isDnsName(name.toLowerCase()),
  "must be a domain name of at most 63 characters",
);

/** The sources that a PersistentVolume has too. */
export const SHARED_SOURCES = {
  hostPath: struct({
    path: [required, NO_BACKSTEPS],
    type: unlessEmpty(oneOf("BlockDevice CharDevice Directory DirectoryOrCreate File FileOrCreate Socket")),
  }),
  nfs: struct({ server: required, path: [required, ABSOLUTE_PATH] }),
  csi: struct({ driver: [required, DRIVER_NAME] }),
  awsElasticBlockStore: struct({ volumeID: required }),
  azureDisk: struct(forFields("diskName diskURI", required)),
  azureFile: struct(forFields("secretName shareName", required)),
  gcePersistentDisk: struct({ pdName: required }),
  iscsi: struct(forFields("targetPortal iqn", required)),
};

const VOLUME = struct(
  {
    ...SHARED_SOURCES,
    name: [required, DNS_LABEL],
    emptyDir: struct({ sizeLimit: NOT_NEGATIVE_QUANTITY }),
    secret: struct({ secretName: required, defaultMode: MODE, items: KEYS }),
    configMap: struct({ name: required, defaultMode: MODE, items: KEYS }),
    downwardAPI: struct({ defaultMode: MODE, items: POD_FILES }),
    projected: struct({ defaultMode: MODE, sources: [each(PROJECTION), DISTINCT_FILES] }),
    persistentVolumeClaim: struct({ claimName: required }),
    ephemeral: struct({ volumeClaimTemplate: [required, struct({ metadata: TEMPLATE_METADATA, spec: CLAIM_SPEC })] }),
  },
  oneAlternative("a source", "name"),
);

export const VOLUMES = all(each(VOLUME), unique("name"));
