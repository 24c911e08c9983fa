import { causeOf } from "../../base/errors";
import { parseObject, textAt, type JsonObject } from "../../base/json";
import { FileLocked, withFileLock } from "../../system/file-lock";
import { DISK } from "../../system/files";
import { ClusterError } from "../failure";
import { HttpClient, type HttpRequest } from "../http/http-client";
import { readText } from "../http/response";
import type { ProviderConfig } from "./entries";
import type { IssuedCredential } from "./exec-plugin";
import { claimsOf, withCurrentCredentials } from "./identity";
import type { ContextConfig } from "./kubeconfig";
import { checkTokensCanBeStored, storeTokens } from "./token-store";

/** A token counts as expired this much earlier, in case the clocks differ. */
const EXPIRY_MARGIN_MS = 10_000;
const REQUEST_DEADLINE_MS = 10_000;
/** Longer than the three requests of a refresh can take. */
const REFRESH_LOCK = { waitMs: 45_000, abandonedAfterMs: 40_000 };

/** The id token of an `oidc` auth provider. As by kubectl, an expired one is refreshed and stored in the kubeconfig. */
export async function oidcToken(context: ContextConfig, env: NodeJS.ProcessEnv): Promise<IssuedCredential> {
  const stored = storedToken(context);
  if (stored) return stored;
  const { file } = context.user;
  try {
    // A refresh token may work only once, so one process refreshes while the others wait and then read its result.
    return await withFileLock(`${DISK.realPath(file)}.refresh-lock`, REFRESH_LOCK, async () => {
      const current = withCurrentCredentials(context);
      return storedToken(current) ?? (await refreshAndStore(current, env));
    });
  } catch (error) {
    if (error instanceof ClusterError) throw error;
    const unlock = "If no other program is changing the kubeconfig, delete that file.";
    if (error instanceof FileLocked) throw failure(context, `the kubeconfig is locked by ${error.lock}. ${unlock}`);
    throw failure(
      context,
      `a new one cannot be stored in ${file} (${causeOf(error)}). Make that file and its folder writable, or sign in again.`,
    );
  }
}

function failure({ name }: ContextConfig, rest: string): ClusterError {
  return new ClusterError("credentials", `The oidc token of context "${name}" has expired, and ${rest}`);
}

function configOf({ user }: ContextConfig): ProviderConfig {
  return user.values["auth-provider"]?.config ?? {};
}

function credentialOf(token: string | undefined): IssuedCredential & { expiresAt: number } {
  return { token, expiresAt: Number(claimsOf(token)?.exp ?? 0) * 1000 - EXPIRY_MARGIN_MS };
}

function storedToken(context: ContextConfig): IssuedCredential | undefined {
  const credential = credentialOf(configOf(context)["id-token"]);
  return credential.expiresAt > Date.now() ? credential : undefined;
}

async function refreshAndStore(context: ContextConfig, env: NodeJS.ProcessEnv): Promise<IssuedCredential> {
  const config = configOf(context);
  const missing = ["refresh-token", "idp-issuer-url", "client-id"].find((key) => config[key] === undefined);
  if (missing !== undefined) throw failure(context, `the kubeconfig has no ${missing} to renew it. Sign in again.`);
  await checkTokensCanBeStored(context.user);

  const client = new HttpClient(env);
  const grant = await requestGrant(client, config)
    .catch((error: unknown) => {
      throw failure(context, `its issuer did not renew it (${causeOf(error)}). Sign in again.`);
    })
    .finally(() => client.close());
  const idToken = textAt(grant, "id_token");
  await storeTokens(context.user, { "id-token": idToken, "refresh-token": textAt(grant, "refresh_token") });
  if (idToken === undefined)
    throw failure(context, 'its issuer sent no new id token. Sign in again, with the scope "openid".');
  return credentialOf(idToken);
}

/** Asks the issuer where its token endpoint is, and exchanges the refresh token there. */
async function requestGrant(client: HttpClient, config: ProviderConfig): Promise<JsonObject> {
  const setting = (key: string): string => config[key] ?? "";
  const credential = { ca: issuerAuthority(config), rejectUnauthorized: true };
  const ask = (request: Omit<HttpRequest, "credential" | "deadlineMs">): Promise<{ code: number; body?: JsonObject }> =>
    client.send({ ...request, credential, deadlineMs: REQUEST_DEADLINE_MS }, async (response) => ({
      code: response.statusCode ?? 0,
      body: parseObject(await readText(response)),
    }));

  const wellKnown = new URL(`${setting("idp-issuer-url").replace(/\/$/, "")}/.well-known/openid-configuration`);
  const metadata = await ask({ url: wellKnown, method: "GET", headers: {} });
  const endpoint = textAt(metadata.body, "token_endpoint");
  if (endpoint === undefined) throw new Error(`${wellKnown.href} names no token endpoint; HTTP ${metadata.code}`);

  const exchange = (fields: object, headers: object): ReturnType<typeof ask> => {
    const form = { grant_type: "refresh_token", refresh_token: setting("refresh-token"), ...fields };
    return ask({
      url: new URL(endpoint),
      method: "POST",
      headers: { "content-type": "application/x-www-form-urlencoded", accept: "application/json", ...headers },
      body: new URLSearchParams(form).toString(),
    });
  };
  // Some issuers want the client's name and secret in a header, and others in the form. kubectl also tries both.
  const [id, secret] = [setting("client-id"), setting("client-secret")];
  const basic = Buffer.from(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`).toString("base64");
  let reply = await exchange({}, { authorization: `Basic ${basic}` });
  if (reply.code !== 200) reply = await exchange({ client_id: id, ...(secret ? { client_secret: secret } : {}) }, {});
  if (reply.code === 200 && reply.body) return reply.body;
  // The error's description is left out, since some issuers quote the token in it.
  const error = /^[a-z_]{1,40}$/.exec(textAt(reply.body, "error") ?? "")?.[0];
  throw new Error(error ?? `HTTP ${reply.code}`);
}

function issuerAuthority(config: ProviderConfig): Buffer | undefined {
  const data = config["idp-certificate-authority-data"];
  if (data !== undefined) return Buffer.from(data, "base64");
  const file = config["idp-certificate-authority"];
  return file === undefined ? undefined : DISK.bytes(file);
}
