import { expect, test } from "vitest";
import { shortContextName } from "../../../server/src/cluster/kubeconfig/context-names";

const eks = (region: string, account: string, name: string) => `arn:aws:eks:${region}:${account}:cluster/${name}`;
const PROD = eks("eu-west-1", "111", "main");

test.each([
  ["kind-local", [], "kind-local"],
  [PROD, [eks("eu-west-1", "111", "other")], "main"],
  [PROD, ["main"], "main (eu-west-1)"],
  [PROD, [eks("us-east-1", "111", "main")], "main (eu-west-1)"],
  [PROD, [eks("eu-west-1", "222", "main")], "main (111)"],
  [PROD, [eks("eu-west-1", "222", "main"), eks("us-east-1", "111", "main")], "main (eu-west-1, 111)"],
  ["gke_shop-prod_europe-west1_main", ["gke_shop-test_europe-west1_main"], "main (shop-prod)"],
  ["ada@main.eu-west-1.eksctl.io", [], "main"],
  ["shop/api-prod-example-com:6443/kube:admin", [], "shop/api-prod…443/kube:admin"],
  [
    "shop/api-example-com-prod:6443/kube:admin",
    ["shop/api-example-com-test:6443/kube:admin"],
    "shop/api-example-com-prod:6443/kube:admin",
  ],
])("%s beside %j is %s", (name, others, short) => {
  expect(shortContextName(name, [name, ...others])).toBe(short);
});
