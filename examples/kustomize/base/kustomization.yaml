resources:
  - deployment.yaml
configMapGenerator:
  - name: settings
    literals:
      - REGION=eu
    options:
      disableNameSuffixHash: true
