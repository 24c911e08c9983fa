import { readFileSync } from "node:fs";
import { causeOf } from "../../base/errors";
import { equal, nonEmpty, objectAt, stringAt, stringsAt, textAt } from "../../base/json";
import { ClusterError } from "../failure";
import type { TlsOptions } from "../http/http-client";
import { runExecPlugin, type IssuedCredential, type PluginOptions } from "./exec-plugin";
import { withCurrentCredentials } from "./identity";
import { pathFrom, signInMethod, type ContextConfig, type KubeconfigEntry } from "./kubeconfig";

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
  private failures = 0;
  /** Until this time, even a rejected credential is not fetched again. */
  private keepUntil = 0;

  constructor(
    private context: ContextConfig,
    private readonly pluginOptions: PluginOptions,
  ) {}

  get(): Promise<Credential> {
    if (!this.current || Date.now() >= this.expiresAt) {
      this.expiresAt = Infinity;
      this.current = this.obtain();
    }
    return this.current;
  }

  /** Uses this context's credentials from the next request on, if they differ. Its identity must be the same. */
  replace(context: ContextConfig): void {
    if (equal(context.user.values, this.context.user.values)) return;
    this.context = context;
    // What a program gave does not come from the kubeconfig, and running it again might open a browser.
    if (signInMethod(context).kind === "exec") return;
    this.current = undefined;
    this.accept();
  }

  /** Drops a credential that the server rejected, unless another request has already replaced it. */
  reject(used: Promise<Credential>): void {
    if (this.current !== used) return;
    this.replace(withCurrentCredentials(this.context));
    if (this.current !== used || Date.now() < this.keepUntil) return;
    this.current = undefined;
    this.keepUntil = Date.now() + this.nextPause();
  }

  accept(): void {
    this.failures = 0;
    this.keepUntil = 0;
  }

  /** A sign-in may open a browser, so one that keeps failing is tried less and less often. */
  private nextPause(): number {
    return Math.min(1000 * 2 ** this.failures++, MAX_PAUSE_MS);
  }

  private async obtain(): Promise<Credential> {
    try {
      const { cluster, user, server } = this.context;
      const ca = this.material(cluster, "certificate-authority");
      const issued = await this.signIn(ca);
      const tls: TlsOptions = {
        ca,
        cert: issued?.cert ?? this.material(user, "client-certificate"),
        key: issued?.key ?? this.material(user, "client-key"),
        servername: textAt(cluster.values, "tls-server-name"),
        rejectUnauthorized: cluster.values["insecure-skip-tls-verify"] !== true,
      };
      // Like kubectl, send no credential over plain HTTP.
      const authorization = server.protocol === "https:" ? this.authorization(issued) : undefined;
      this.expiresAt = issued?.expiresAt ?? Date.now() + FILE_REFRESH_MS;
      return { tls, headers: { ...impersonation(user), ...(authorization ? { authorization } : {}) } };
    } catch (error) {
      this.expiresAt = Date.now() + this.nextPause();
      throw error;
    }
  }

  private async signIn(ca: Buffer | undefined): Promise<IssuedCredential | undefined> {
    const { context, pluginOptions } = this;
    const method = signInMethod(context);
    switch (method.kind) {
      case "static":
        return undefined;
      case "exec":
        return runExecPlugin(context, method.exec, ca, pluginOptions);
      case "oidc":
        return (await import("./oidc")).oidcToken(context, pluginOptions.env);
      case "legacy-provider": {
        const token = this.tokenIn({ ...context.user, values: method.config });
        if (token !== undefined) return { token, expiresAt: Date.now() + FILE_REFRESH_MS };
        return (await import("./legacy-provider")).legacyProviderToken(context, method.config, pluginOptions);
      }
    }
  }

  private authorization(issued: IssuedCredential | undefined): string | undefined {
    const { user } = this.context;
    const token = issued?.token ?? this.tokenIn(user);
    if (token !== undefined) return `Bearer ${token}`;
    const username = textAt(user.values, "username");
    if (username === undefined) return undefined;
    return `Basic ${Buffer.from(`${username}:${stringAt(user.values, "password") ?? ""}`).toString("base64")}`;
  }

  /** A token file wins over a token, which stands in while the file cannot be read. */
  private tokenIn(entry: KubeconfigEntry): string | undefined {
    const token = textAt(entry.values, "token");
    try {
      return nonEmpty(this.file(entry, "tokenFile")?.toString().trim()) ?? token;
    } catch (error) {
      if (token === undefined) throw error;
      return token;
    }
  }

  private material(entry: KubeconfigEntry, name: string): Buffer | undefined {
    const data = textAt(entry.values, `${name}-data`);
    return data === undefined ? this.file(entry, name) : Buffer.from(data, "base64");
  }

  private file(entry: KubeconfigEntry, name: string): Buffer | undefined {
    const path = textAt(entry.values, name);
    try {
      return path === undefined ? undefined : readFileSync(pathFrom(entry, path));
    } catch (error) {
      throw new ClusterError(
        "credentials",
        `Cannot read the ${name} of context "${this.context.name}": ${causeOf(error)}. Correct the kubeconfig.`,
      );
    }
  }
}

function impersonation({ values }: KubeconfigEntry): Record<string, string | string[]> {
  const headers: Record<string, string | string[]> = {
    "impersonate-user": stringAt(values, "as") ?? "",
    "impersonate-uid": stringAt(values, "as-uid") ?? "",
    "impersonate-group": stringsAt(values, "as-groups"),
  };
  for (const key of Object.keys(objectAt(values, "as-user-extra")))
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = stringsAt(values, "as-user-extra", key);
  return Object.fromEntries(Object.entries(headers).filter(([, value]) => value.length > 0));
}
