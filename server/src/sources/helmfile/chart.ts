// Which chart a release of a helmfile names.
import { resolve } from "node:path";
import { arrayAt, dig, stringAt, textAt, type JsonObject } from "../../base/json";
import { OPAQUE } from "../../fields/opaque";
import { isFile, type Files } from "../../system/files";
import { isChart } from "../helm/chart";
import { referenceTo, type ChartReference } from "../helm/render/remote-chart";
import type { State } from "./program";

/** Undefined for a folder of manifests, an overlay or an address in Git, from which helmfile makes a chart itself. */
export function chartOf(
  disk: Files,
  folder: string,
  settings: JsonObject,
  states: readonly State[],
  env: NodeJS.ProcessEnv,
): ChartReference | undefined {
  const written = stringAt(settings, "chart") ?? "";
  const path = resolve(folder, written);
  if (disk.stat(path) ?? written.startsWith("."))
    return !disk.stat(path) || isChart(disk, path) || isFile(disk, path) ? { chart: path } : undefined;
  if (/::|^(?!https?:|oci:)\w+:\/\//.test(written)) return undefined;

  const [alias = "", ...rest] = written.split("/");
  const repository = states
    .flatMap(({ value }) => arrayAt(value, "repositories"))
    .find((one) => dig(one, "name") === alias);
  const url = stringAt(repository, "url");
  const isOci = dig(repository, "oci") === true;
  const { chart, fetchFlags, keepsChart } = referenceTo({
    repository: url === undefined ? written : isOci ? url.replace(/^(oci:\/\/)?/, "oci://") : url,
    name: url === undefined ? "" : rest.join("/"),
    version: textAt(settings, "version"),
    isPlainHttp: [settings, repository].some((one) => dig(one, "plainHttp") === true),
  });
  // Where the repository has no such key, helmfile reads a variable such as BITNAMI_PASSWORD.
  const credentials = (repository ? ["username", "password"] : []).flatMap((key) => {
    const value = textAt(repository, key) ?? env[`${alias}_${key}`.replaceAll("-", "_").toUpperCase()];
    return value === undefined || value.includes(OPAQUE) ? [] : `--${key}=${value}`;
  });
  const skipsTls = settings.insecureSkipTLSVerify === true || dig(repository, "skipTLSVerify") === true;
  const more = [...(settings.devel === true ? ["--devel"] : []), ...(skipsTls ? ["--insecure-skip-tls-verify"] : [])];
  return { chart, fetchFlags: [...fetchFlags, ...more, ...credentials], keepsChart };
}
