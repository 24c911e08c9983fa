namePrefix: prod-
resources:
  - ../../base
patches:
  - path: memory.yaml
images:
  - name: example.com/shop/api
    newTag: 2.1.0
replicas:
  - name: api
    count: 3
