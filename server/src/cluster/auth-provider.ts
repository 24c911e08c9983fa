// Built as a file of its own, so that only a kubeconfig with an auth provider pays for loading it.
export { KubeConfig } from "@kubernetes/client-node/dist/config.js";
