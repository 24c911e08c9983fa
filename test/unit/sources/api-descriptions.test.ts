import { expect, test } from "vitest";
import { mayBeManifest } from "../../../server/src/sources/files/parsed";

const properties = { apiVersion: { type: "string" }, kind: { type: "string" } };
const manifest = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "api" } };

test.each([
  [
    "OpenAPI 2 with sorted keys",
    JSON.stringify({ definitions: { Pod: { properties } }, swagger: "2.0" }, null, 2),
    false,
  ],
  [
    "OpenAPI 3 with a manifest as its example",
    JSON.stringify({ openapi: "3.0.0", components: { example: manifest } }),
    false,
  ],
  ["a JSON schema", JSON.stringify({ $schema: "http://json-schema.org/schema#", properties }), false],
  ["OpenAPI in YAML", "---\r\nopenapi: 3.0.0\r\ncomponents:\r\n  apiVersion: v1\r\n", false],
  ["a manifest that names its schema", JSON.stringify({ $schema: "schema.json", ...manifest }), true],
  ["a manifest that holds a description", JSON.stringify({ ...manifest, spec: { openapi: "3.0.0" } }), true],
  ["a manifest after a description", "openapi: 3.0.0\n---\n  apiVersion: v1\n", true],
  ["a manifest after a description in JSON", JSON.stringify({ swagger: "2.0" }) + JSON.stringify(manifest), true],
  ["a manifest that is not closed", JSON.stringify({ $schema: "schema.json", ...manifest }).slice(0, -1), true],
  [
    "a kustomization with a schema",
    "apiVersion: kustomize.config.k8s.io/v1beta1\nopenapi:\n  path: schema.json\n",
    true,
  ],
])("%s", (_name, text, isParsed) => {
  expect(mayBeManifest(text)).toBe(isParsed);
});
