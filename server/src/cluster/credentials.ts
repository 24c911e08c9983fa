import { readFileSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { resolve } from "node:path";
import { isObject, objectAt, stringAt, stringsAt } from "../fields/json";
import { runPlugin, type PluginCredential, type PluginOptions } from "./exec-plugin";
import { causeOf, ClusterError } from "./failure";
import type { ContextConfig, KubeconfigEntry } from "./kubeconfig";

export interface TlsOptions {
  readonly ca?: Buffer;
  readonly cert?: Buffer | string;
  readonly key?: Buffer | string;
  readonly servername?: string;
  readonly rejectUnauthorized: boolean;
}

export interface Credential {
  readonly tls: TlsOptions;
  readonly headers: Readonly<Record<string, string | string[]>>;
}

const FILE_REFRESH_MS = 60_000;
const MAX_PAUSE_MS = 300_000;

/** Supplies TLS options and headers as kubectl would. One credential serves every request until it expires. */
export class Credentials {
  private current: Promise<Credential> | undefined;
  private expiresAt = Infinity;
  private setbacks = 0;
  private keepUntil = 0;

  constructor(
    private readonly context: ContextConfig,
    private readonly pluginOptions: PluginOptions,
  ) {}

  get(): Promise<Credential> {
    if (!this.current || Date.now() >= this.expiresAt) {
      this.expiresAt = Infinity;
      this.current = this.obtain();
    }
    return this.current;
  }

  /** Drops a credential that the server rejected, unless another request has already replaced it. */
  reject(used: Promise<Credential>): void {
    if (this.current !== used || Date.now() < this.keepUntil) return;
    this.current = undefined;
    this.keepUntil = Date.now() + this.nextPause();
  }

  accept(): void {
    this.setbacks = this.keepUntil = 0;
  }

  /** A sign-in may open a browser, so one that keeps failing is tried less and less often. */
  private nextPause(): number {
    return Math.min(1000 * 2 ** this.setbacks++, MAX_PAUSE_MS);
  }

  private async obtain(): Promise<Credential> {
    try {
      const { cluster, user, server } = this.context;
      const ca = this.material(cluster, "certificate-authority");
      const plugin = isObject(user.values.exec) ? await runPlugin(this.context, ca, this.pluginOptions) : undefined;
      const tls: TlsOptions = {
        ca,
        cert: this.material(user, "client-certificate") ?? plugin?.cert,
        key: this.material(user, "client-key") ?? plugin?.key,
        servername: stringAt(cluster.values, "tls-server-name"),
        rejectUnauthorized: cluster.values["insecure-skip-tls-verify"] !== true,
      };
      // Like kubectl, send no credential over plain HTTP.
      const authorization = server.protocol === "https:" ? await this.authorization(plugin) : undefined;
      this.expiresAt = plugin?.expiresAt ?? Date.now() + FILE_REFRESH_MS;
      return { tls, headers: { ...impersonation(user), ...(authorization ? { authorization } : {}) } };
    } catch (error) {
      this.expiresAt = Date.now() + this.nextPause();
      throw error;
    }
  }

  private async authorization(plugin: PluginCredential | undefined): Promise<string | undefined> {
    const { user } = this.context;
    const token =
      this.file(user, "tokenFile")?.toString().trim() ?? [stringAt(user.values, "token"), plugin?.token].find(Boolean);
    if (token) return `Bearer ${token}`;
    const username = stringAt(user.values, "username");
    if (username)
      return `Basic ${Buffer.from(`${username}:${stringAt(user.values, "password") ?? ""}`).toString("base64")}`;
    return isObject(user.values["auth-provider"]) ? this.fromAuthProvider() : undefined;
  }

  /** Legacy providers such as oidc. The library is loaded only here, since that alone takes longer than a whole check. */
  private async fromAuthProvider(): Promise<string | undefined> {
    const { KubeConfig } = await import("./auth-provider");
    const config = new KubeConfig();
    // The library keeps a refreshed token in this object, and never writes it to the kubeconfig.
    const user = { name: "user", authProvider: this.context.user.values["auth-provider"] };
    config.loadFromClusterAndUser({ name: "cluster", server: this.context.server.href, skipTLSVerify: false }, user);
    const options: RequestOptions = {};
    try {
      await config.applyToHTTPSOptions(options);
    } catch {
      throw new ClusterError(
        "credentials",
        `The auth provider of context "${this.context.name}" gave no token. Sign in again with kubectl.`,
      );
    }
    return (options.headers as Record<string, string> | undefined)?.Authorization;
  }

  private material(section: KubeconfigEntry, name: string): Buffer | undefined {
    const data = stringAt(section.values, `${name}-data`);
    return data ? Buffer.from(data, "base64") : this.file(section, name);
  }

  private file({ values, folder }: KubeconfigEntry, name: string): Buffer | undefined {
    const path = stringAt(values, name);
    try {
      return path ? readFileSync(resolve(folder, path)) : undefined;
    } catch (error) {
      throw new ClusterError(
        "credentials",
        `Cannot read the ${name} of context "${this.context.name}": ${causeOf(error)}. Correct the kubeconfig.`,
      );
    }
  }
}

function impersonation({ values }: KubeconfigEntry): Record<string, string | string[]> {
  const extras = Object.keys(objectAt(values, "as-user-extra"));
  const headers: [string, string | string[] | undefined][] = [
    ["impersonate-user", stringAt(values, "as")],
    ["impersonate-uid", stringAt(values, "as-uid")],
    ["impersonate-group", stringsAt(values, "as-groups")],
    ...extras.map((key): [string, string[]] => [
      `impersonate-extra-${encodeURIComponent(key)}`,
      stringsAt(values, "as-user-extra", key),
    ]),
  ];
  return Object.fromEntries(headers.flatMap(([name, value]) => (value?.length ? [[name, value]] : [])));
}
