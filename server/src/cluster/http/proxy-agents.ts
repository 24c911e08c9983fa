// Built as a file of its own, so that only a run behind a proxy pays for loading these libraries.
export { HttpsProxyAgent } from "https-proxy-agent";
export { SocksProxyAgent } from "socks-proxy-agent";
