namePrefix: staging-
resources:
  - ../../base
images:
  - name: example.com/shop/api
    newTag: 2.2.0
