import { expect, test } from "vitest";
import { proxyFor } from "../../../server/src/cluster/http/proxy";

test.each([
  ["https://api.example.com", "", true],
  ["https://localhost:6443", "", false],
  ["https://127.0.0.2", "", false],
  ["https://[::1]:6443", "", false],
  ["https://api.example.com", "*", false],
  ["https://api.example.com", "other.test, example.com", false],
  ["https://api.example.com", "ample.com", true],
  ["https://example.com", ".example.com", true],
  ["https://api.example.com", "*.example.com", false],
  ["https://api.example.com:6443", "api.example.com:443", true],
  ["https://192.0.2.7", "192.0.2.0/24", false],
  ["https://192.0.2.7", "198.51.100.0/24,192.0.2.0/99", true],
])("%s with NO_PROXY=%s uses the proxy: %s", (server, exemptions, proxied) => {
  expect(proxyFor(new URL(server), { https_proxy: "proxy.example.com:3128", NO_PROXY: exemptions })).toBe(
    proxied ? "http://proxy.example.com:3128" : undefined,
  );
});
