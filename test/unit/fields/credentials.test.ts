import { expect, test } from "vitest";
import { credentialParts } from "../../../server/src/fields/credentials";

test.each([
  [{ env: [{ name: "DB_PASSWORD", value: "x" }] }, true],
  [{ data: { apiKey: "x" } }, true],
  [{ data: { GITHUB_TOKEN: "x" } }, true],
  [{ data: { url: "postgres://shop:x@db/shop" } }, true],
  [{ data: { "app.json": '{"clientSecret":"x"}' } }, true],
  [{ data: { "app.yaml": "db:\n  password: x\n" } }, true],
  [{ args: ["--password=x"] }, true],
  [{ args: ["--api-key", "x"] }, true],
  [{ env: [{ name: "PASSWORD_FILE", value: "/run/password" }] }, false],
  [{ secret: { secretName: "login" }, secretKeyRef: { name: "db-password", key: "password" } }, false],
  [{ image: "example.com/external-secret:1" }, false],
  [{ labels: { "external-secret.example.com/part": "webhook" }, annotations: { "checksum/secret": "1a" } }, false],
  [{ resources: ["secrets"], description: "token: the token to use" }, false],
])("%j holds a credential: %s", (object, holds) => {
  expect(credentialParts(object)).toHaveLength(Number(holds));
});
