apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: storefront
  namespace: shop
spec:
  interval: 10m
  prune: true
  sourceRef:
    kind: GitRepository
    name: deploy
  path: ./flux/apps/storefront
  targetNamespace: shop
  postBuild:
    substitute:
      REPLICAS: "2"
