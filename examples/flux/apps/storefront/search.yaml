apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: search
spec:
  interval: 10m
  chart:
    spec:
      chart: ./flux/charts/search
      sourceRef:
        kind: GitRepository
        name: deploy
  values:
    replicas: 2
