import { ClusterError } from "../failure";

export interface Redirect {
  readonly code: number;
  readonly from: URL;
  readonly to: URL;
  readonly method: string;
  /** How many redirects this request has already followed. */
  readonly earlier: number;
  /** Whether a host must show a certificate from an authority that the kubeconfig names. */
  readonly hasOwnAuthority: boolean;
}

export const REDIRECT_CODES = [301, 302, 303, 307, 308];
/** Go gives up at the same number. */
const MAX_REQUESTS = 10;

/** Why a redirect is not followed, or undefined if it is. The next request carries the same credentials and body. */
export function refusalOf(redirect: Redirect): ClusterError | undefined {
  const { from, to } = redirect;
  // The server redirects a request for a schema that has just changed. The new one must not pass for the old hash.
  const newHash = to.searchParams.get("hash");
  if (newHash !== null && from.searchParams.has("hash") && newHash !== from.searchParams.get("hash"))
    return new ClusterError("not-found", "The schema changed while it was read. Try again.");
  const reason = reasonToStop(redirect);
  if (reason === undefined) return undefined;
  // The query is left out, since that of a sign-in page may hold a secret.
  return new ClusterError(
    "unreachable",
    `${from.origin} redirects to ${to.origin}${to.pathname}, ${reason}. If that is a sign-in page, sign in again; if the cluster has moved, put its new address in the kubeconfig.`,
  );
}

function reasonToStop({ code, from, to, method, earlier, hasOwnAuthority }: Redirect): string | undefined {
  if (earlier + 1 >= MAX_REQUESTS) return `and is still redirecting after ${MAX_REQUESTS} requests`;
  // Go's client would follow with a GET, and its response would be mistaken for the result of the write.
  if (method !== "GET" && code !== 307 && code !== 308)
    return `with code ${code}, which would turn a write into a read`;
  if (to.protocol !== "https:" && to.protocol !== from.protocol) return "which is not encrypted";
  // kubectl hands its credentials to any host at all.
  if (to.hostname !== from.hostname && !hasOwnAuthority)
    return "which is another host, and the kubeconfig has no certificate authority to verify it";
  return undefined;
}
