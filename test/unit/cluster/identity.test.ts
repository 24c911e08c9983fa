import selfsigned from "selfsigned";
import { expect, test } from "vitest";
import type { JsonObject } from "../../../server/src/base/json";
import { contextIdentity } from "../../../server/src/cluster/kubeconfig/identity";
import {
  chooseContext,
  credentialProgram,
  loadKubeconfig,
  kubeconfigFiles,
  type ContextConfig,
} from "../../../server/src/cluster/kubeconfig/kubeconfig";
import { tokenWith } from "../../support/kubeconfig";

function context({
  user = {},
  userName = "ada",
  cluster = {},
  server = "https://cluster.test",
  namespace = "shop",
}): ContextConfig {
  const only = (name: string, values: object) =>
    new Map([[name, { name, values: values as JsonObject, file: "/home/ada/config" }]]);
  const contexts = only("prod", { cluster: "prod", user: userName, namespace });
  const clusters = only("prod", { server, ...cluster });
  return chooseContext({ contexts, clusters, users: only(userName, user), currentContext: "prod" }, undefined);
}

function certificateOf(value: string) {
  const { cert, private: key } = selfsigned.generate([{ name: "commonName", value }]);
  return { user: { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) } };
}

const token = (text: string) => ({ user: { token: text } });
const exec = (parts: object) => ({ user: { exec: { command: "./sign-in", ...parts } } });
const oidc = (config: object) => ({ user: { "auth-provider": { name: "oidc", config } } });

test.each([
  ["a token", token("one"), token("two")],
  ["a web token of one subject", token(tokenWith({ sub: "ada", exp: 1 })), token(tokenWith({ sub: "ada", exp: 2 }))],
  ["a certificate of one subject", certificateOf("ada"), certificateOf("ada")],
  ["a refresh token", oidc({ "refresh-token": "one" }), oidc({ "refresh-token": "two" })],
  ["the defaults that kubectl adds", exec({}), exec({ args: null, env: null, interactiveMode: "IfAvailable" })],
  ["a path's spelling", exec({}), exec({ command: "/home/ada/sign-in" })],
  ["a tool's notes", {}, { cluster: { extensions: [{ name: "cluster_info", extension: { "last-update": "now" } }] } }],
])("a change of %s keeps the identity", (_name, before, after) => {
  expect(contextIdentity(context(after))).toBe(contextIdentity(context(before)));
});

test.each([
  ["the user", {}, { userName: "bob" }],
  ["a token's subject", token(tokenWith({ sub: "ada" })), token(tokenWith({ sub: "bob" }))],
  ["a certificate's subject", certificateOf("ada"), certificateOf("bob")],
  ["the impersonated user", {}, { user: { as: "bob" } }],
  ["the impersonated groups", { user: { as: "bob" } }, { user: { as: "bob", "as-groups": ["admins"] } }],
  ["the server", {}, { server: "https://other.test" }],
  ["the authority", {}, { cluster: { "certificate-authority-data": "AAAA" } }],
  ["the proxy", {}, { cluster: { "proxy-url": "http://proxy.test" } }],
  ["the namespace", {}, { namespace: "other" }],
  ["the program", exec({}), exec({ command: "other" })],
  ["the program's arguments", exec({}), exec({ args: ["--role=admin"] })],
  ["the program's variables", exec({}), exec({ env: [{ name: "AWS_PROFILE", value: "prod" }] })],
  ["the issuer", oidc({}), oidc({ "idp-issuer-url": "https://other.test" })],
])("a change of %s is a new identity", (_name, before, after) => {
  expect(contextIdentity(context(after))).not.toBe(contextIdentity(context(before)));
});

test.each([
  [exec({}), "./sign-in"],
  [{ user: { ...exec({}).user, token: "given" } }, undefined],
  [{ user: { ...exec({}).user, "client-certificate": "without-key" } }, "./sign-in"],
  [{ ...exec({}), server: "http://cluster.test" }, undefined],
  [{ user: { "auth-provider": { name: "gcp", config: { "cmd-path": "gcloud" } } } }, "gcloud"],
  [{ user: { "auth-provider": { name: "exec", config: exec({}).user } } }, "./sign-in"],
])("%j runs %s", (parts, program) => {
  expect(credentialProgram(context(parts))).toBe(program);
});

test.each(["${workspaceFolder}", "${env:UNSET}"])(
  "%s, left unexpanded, is reported and leads to no file",
  (variable) => {
    expect(() => loadKubeconfig(kubeconfigFiles(`${variable}/config`, {}))).toThrow(
      `contains ${variable}, which has no value`,
    );
  },
);
