import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { causeOf } from "../../base/errors";
import { nonEmpty } from "../../base/json";
import { DISK } from "../../system/files";
import { ClusterError } from "../failure";
import type { Credential } from "../http/http-client";
import { Remembered } from "../remembered";
import { runExecPlugin, type IssuedCredential, type PluginOptions } from "./exec-plugin";
import { withCurrentCredentials } from "./identity";
import { signInMethod, type ContextConfig } from "./kubeconfig";

const FILE_REFRESH_MS = 60_000;
const MAX_PAUSE_MS = 300_000;

/** Supplies TLS options and headers as kubectl would. One credential serves every request until it expires. */
export class Credentials {
  readonly current = new Remembered(() => this.obtain(), {
    ofValue: ({ expiresAt }) => (expiresAt === undefined ? FILE_REFRESH_MS : expiresAt - Date.now()),
    ofFailure: () => this.nextPause(),
  });
  private failures = 0;
  /** Until this time, even a rejected credential is not fetched again. */
  private keepUntil = 0;

  constructor(
    private context: ContextConfig,
    private readonly pluginOptions: PluginOptions,
  ) {}

  /** Uses this context's credentials from the next request on, if they differ. Its identity must be the same. */
  replace(context: ContextConfig): void {
    if (isDeepStrictEqual(context.user.values, this.context.user.values)) return;
    this.context = context;
    // What a program gave does not come from the kubeconfig, and running it again might open a browser.
    if (signInMethod(context).kind === "exec") return;
    this.current.forget();
    this.accept();
  }

  /** Drops a credential that the server rejected, unless another request has already replaced it. */
  reject(used: Promise<Credential>): void {
    if (!this.current.holds(used)) return;
    this.replace(withCurrentCredentials(this.context));
    if (!this.current.holds(used) || Date.now() < this.keepUntil) return;
    this.current.forget();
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
    const { context } = this;
    const { staticCredential } = await import("./client-node");
    const given = await staticCredential(context).catch((error: unknown) => this.unreadable("TLS files", error));
    const { token, cert = given.cert, key = given.key, expiresAt } = await this.signIn(given.ca);
    return { ...given, cert, key, expiresAt, headers: { ...given.headers, ...furtherHeaders(context, token) } };
  }

  private async signIn(ca: Buffer | undefined): Promise<IssuedCredential> {
    const { context, pluginOptions } = this;
    const method = signInMethod(context);
    switch (method.kind) {
      case "static":
        return context.server.protocol === "https:" ? this.tokenFromFile(context.user.values) : {};
      case "exec":
        return runExecPlugin(context, method.exec, ca, pluginOptions);
      case "oidc":
        return (await import("./oidc")).oidcToken(context, pluginOptions.env);
      case "legacy-provider": {
        const given = this.tokenFromFile(method.config);
        if (given.token !== undefined) return given;
        return (await import("./legacy-provider")).legacyProviderToken(context, method.config, pluginOptions);
      }
    }
  }

  /** A token file wins over a token, which stands in while the file cannot be read. */
  private tokenFromFile({ token, tokenFile }: { token?: string; tokenFile?: string }): IssuedCredential {
    try {
      const text = tokenFile && DISK.read(resolve(dirname(this.context.user.file), tokenFile)).trim();
      return { token: nonEmpty(text) ?? token };
    } catch (error) {
      return { token: token ?? this.unreadable("tokenFile", error) };
    }
  }

  private unreadable(what: string, error: unknown): never {
    const subject = `the ${what} of context "${this.context.name}"`;
    throw new ClusterError("credentials", `Cannot read ${subject}: ${causeOf(error)}. Correct the kubeconfig.`);
  }
}

/** The library sends only a token that the kubeconfig holds, and only the name of an impersonated user. */
function furtherHeaders({ user: { values } }: ContextConfig, token: string | undefined): Credential["headers"] {
  const headers: Record<string, string | string[]> = {
    Authorization: token === undefined ? "" : `Bearer ${token}`,
    "impersonate-uid": values["as-uid"] ?? "",
    "impersonate-group": values["as-groups"],
  };
  for (const [key, extra] of Object.entries(values["as-user-extra"] ?? {}))
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = extra;
  return Object.fromEntries(Object.entries(headers).filter(([, value]) => value.length > 0));
}
