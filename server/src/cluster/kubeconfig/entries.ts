// What Fieldwise reads of a kubeconfig's entries.
import * as z from "zod/mini";
import type { Json } from "../../base/json";
import { arrayOf, FLAG, STRING, STRINGS, TEXT, texts } from "../go-values";

export const CONTEXT = z.object({ cluster: STRING, user: STRING, namespace: TEXT });

export const CLUSTER = z.object({
  server: STRING,
  ...texts("certificate-authority", "certificate-authority-data", "tls-server-name", "proxy-url"),
  "insecure-skip-tls-verify": FLAG,
  extensions: arrayOf(z.object({ name: STRING, extension: z.optional(z.custom<Json>()) })),
});

const EXEC = z.object({
  command: STRING,
  args: STRINGS,
  env: arrayOf(z.object({ name: STRING, value: STRING })),
  ...texts("apiVersion", "installHint", "interactiveMode"),
  provideClusterInfo: FLAG,
});

const PROVIDER_CONFIG = z.catchall(z.object({ exec: z.nullish(EXEC) }), TEXT);

export const USER = z.object({
  ...texts("token", "tokenFile", "username", "as", "as-uid"),
  ...texts("client-certificate", "client-certificate-data", "client-key", "client-key-data"),
  password: STRING,
  "as-groups": STRINGS,
  "as-user-extra": z.nullish(z.record(z.string(), STRINGS)),
  exec: z.nullish(EXEC),
  "auth-provider": z.nullish(z.object({ name: STRING, config: z.nullish(PROVIDER_CONFIG) })),
});

export type Exec = z.infer<typeof EXEC>;
export type ProviderConfig = Readonly<Record<string, string | undefined>>;
