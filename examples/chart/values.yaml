replicaCount: 2
image:
  repository: example.com/shop/checkout
  tag: latest
resources:
  limits:
    memory: 128Mi
