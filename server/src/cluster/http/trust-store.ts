import { delimiter, join } from "node:path";
import tls from "node:tls";
import { tried } from "../../base/errors";
import { nonEmpty } from "../../base/json";
import { DISK } from "../../system/files";

// Where Linux distributions and the BSDs keep their authorities. Go, and so kubectl, looks in the same places.
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The authorities to trust where the kubeconfig names none: the system's, and those that Node itself trusts. */
export function systemAuthorities(env: NodeJS.ProcessEnv): string[] {
  const readIfPossible = (file: string): string => tried(() => DISK.bytes(file).toString("latin1")) ?? "";
  const filesIn = (folder: string): string[] =>
    tried(() => DISK.list(folder).map(({ name }) => join(folder, name))) ?? [];
  const namedFile = nonEmpty(env.SSL_CERT_FILE);
  const bundle = (namedFile === undefined ? BUNDLES : [namedFile]).map(readIfPossible).find((text) => text !== "");
  const folders = nonEmpty(env.SSL_CERT_DIR)?.split(delimiter) ?? FOLDERS;
  const texts = [
    bundle ?? "",
    ...folders.flatMap(filesIn).map(readIfPossible),
    ...platformStore(),
    ...tls.rootCertificates,
    readIfPossible(env.NODE_EXTRA_CA_CERTS ?? ""),
  ];
  // Most certificates are in several of these places, and each takes time to parse.
  const certificates = texts.flatMap((text) => text.match(CERTIFICATE) ?? []);
  return [...new Map(certificates.map((pem) => [pem.replace(/\s/g, ""), pem])).values()];
}

/** The macOS keychain or the Windows certificate store, which Node can read from release 22.15. */
function platformStore(): string[] {
  if (process.platform !== "darwin" && process.platform !== "win32") return [];
  const { getCACertificates } = tls as { getCACertificates?: (store: "system") => string[] };
  return getCACertificates?.("system") ?? [];
}
