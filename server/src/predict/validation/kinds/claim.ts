import { dig } from "../../../base/json";
import { nanoUnits } from "../../../fields/quantity";
import { frozenExcept, onUpdate, refuseChange } from "../changes";
import { DNS_SUBDOMAIN, POSITIVE_QUANTITY } from "../formats";
import { SELECTOR } from "../metadata";
import { all, each, forFields, inMinors, oneOf, required, satisfies, struct, unlessEmpty, type Rule } from "../rules";

export const ACCESS_MODES = all(
  required,
  each(oneOf("ReadOnlyMany ReadWriteMany ReadWriteOnce ReadWriteOncePod")),
  satisfies(
    (modes) => !Array.isArray(modes) || !modes.includes("ReadWriteOncePod") || new Set(modes).size === 1,
    "ReadWriteOncePod cannot be combined with another mode",
  ),
);

export const VOLUME_MODE = oneOf("Block Filesystem");

export const CLAIM_SPEC = struct({
  accessModes: ACCESS_MODES,
  "resources.requests.storage": [required, POSITIVE_QUANTITY],
  storageClassName: unlessEmpty(DNS_SUBDOMAIN),
  volumeMode: VOLUME_MODE,
  selector: SELECTOR,
  dataSourceRef: struct(forFields("kind name", required)),
});

const CHANGES: Rule = (claim) => {
  const spec = claim.at("spec");
  // A class and a volume can each be chosen once. The server keeps the two forms of the data source equal by itself.
  const open = ["storageClassName", "volumeName"].filter((name) => spec.at(name).old === undefined);
  frozenExcept(
    new RegExp(
      `^(${[...open, "dataSource", "dataSourceRef", "volumeAttributesClassName", "resources\\.requests\\.storage"].join("|")})$`,
    ),
  )(spec);

  const size = spec.at("resources", "requests", "storage");
  if (dig(claim.old, "status", "phase") !== "Bound")
    return frozenExcept(undefined, "only a claim that is bound can be resized")(size);
  const [wanted = 0n, asked = 0n, provided = 0n] = [
    size.value,
    size.old,
    dig(claim.old, "status", "capacity", "storage"),
  ].map(nanoUnits);
  const shrinks: Rule = (field) => refuseChange(field, "a claim cannot shrink");
  // Since 1.32, an expansion that has not happened yet can be taken back in part.
  if (size.isSet && wanted < asked) (wanted <= provided ? shrinks : inMinors(0, 31, shrinks))(size);
};

export const CLAIM = struct({ "metadata.name": DNS_SUBDOMAIN, spec: CLAIM_SPEC }, onUpdate(CHANGES));
