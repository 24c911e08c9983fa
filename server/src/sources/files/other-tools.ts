/** The API groups of configuration files that have an apiVersion and a kind, but are never sent to a cluster. */
const GROUPS = [
  "skaffold",
  "backstage.io",
  "scaffolder.backstage.io",
  "kind.x-k8s.io",
  "k3d.io",
  "eksctl.io",
  "kpt.dev",
  "ctlptl.dev",
  "kubeadm.k8s.io",
  "k0sctl.k0sproject.io",
  "audit.k8s.io",
  "kuttl.dev",
  "chainsaw.kyverno.io",
  "cli.kyverno.io",
  "score.dev",
];

/** Whether the text holds only such documents. */
export function isForOtherTool(text: string): boolean {
  const isOther = (group: string): boolean =>
    GROUPS.includes(group) || (group.endsWith(".config.k8s.io") && !group.startsWith("kustomize."));
  let hasDocuments = false;
  for (const [, group = ""] of text.matchAll(/^apiVersion: *["']?([\w.-]*)/gm)) {
    if (!isOther(group)) return false;
    hasDocuments = true;
  }
  return hasDocuments;
}
