import { expect, test } from "vitest";
import { analysisOf, history, partial } from "../../support/in-memory";

const SPEC = { replicas: 2, paused: true };
const marked = (labels: object, annotations: object = {}) => partial(SPEC, { labels, annotations });
const HELM = { "meta.helm.sh/release-name": "shop" };
const tracking = (name: string) => ({ "argocd.argoproj.io/tracking-id": `app:apps/Deployment:shop/${name}` });

test.each([
  [
    "an operator's object",
    [["op", partial(SPEC, { ownerReferences: [{ uid: "1", kind: "Cache", name: "c", controller: true }] })]],
    "kubectl server-side",
  ],
  [
    "a Flux HelmRelease",
    [["helm-controller", marked({ "helm.toolkit.fluxcd.io/name": "a" }, HELM)]],
    "helm-controller forced",
  ],
  [
    "a Flux Kustomization",
    [["kustomize-controller", marked({ "kustomize.toolkit.fluxcd.io/name": "a" })]],
    "kustomize-controller forced",
  ],
  ["Argo CD, server-side", [["argocd-controller", marked({}, tracking("web"))]], "argocd-controller forced"],
  [
    "Argo CD, client-side",
    [["argocd-controller:client-side", marked({ "app.kubernetes.io/instance": "a" })]],
    "argocd-controller client-side",
  ],
  ["a tracking id that was only copied", [["ci", marked({}, tracking("parent"))]], "ci server-side"],
  ["Fleet", [["fleetagent:Update", marked({ "objectset.rio.cattle.io/hash": "1" }, HELM)]], "fleetagent client-side"],
  ["Helm 4", [["helm", marked({}, HELM)]], "helm server-side"],
  ["Helm 3", [["helm:Update", marked({}, HELM)]], "helm client-side"],
  ["a managed-by label alone", [["ci", marked({ "app.kubernetes.io/managed-by": "Helm" })]], "ci server-side"],
  [
    "the applier of most fields",
    [
      ["ci", partial(SPEC)],
      ["tuner", partial({ replicas: 2 })],
    ],
    "ci server-side",
  ],
  [
    "two appliers of everything",
    [
      ["a", partial(SPEC)],
      ["b", partial(SPEC)],
    ],
    "kubectl server-side",
  ],
  ["client-side apply", [["deploy-script:client-side", partial(SPEC)]], "deploy-script client-side"],
  ["no evidence", [["kubectl-create:Update", partial(SPEC)]], "kubectl server-side"],
] as any[])("%s", (_name, writes, expected) => {
  // Fields that are only being typed must not change the answer.
  const typed = partial({ ...SPEC, minReadySeconds: 1, revisionHistoryLimit: 1, progressDeadlineSeconds: 9 });
  const { applier } = analysisOf(typed, { live: history(writes), manager: "auto" });
  expect(`${applier.manager} ${applier.mode}`).toBe(expected);
});

test("a named manager is taken literally", () => {
  const live = history([["argocd-controller", marked({}, tracking("web"))]]);
  const { applier, findings } = analysisOf(partial(SPEC), { live, manager: "argocd-controller" });
  expect([applier.mode, findings.map(({ code }) => code)]).toEqual(["server-side", ["removal", "removal"]]);
});
