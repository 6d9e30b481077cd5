# How `make generate` renders docs/api.md.
processor:
  ignoreTypes:
    - "(ManagedCluster|NodePool|NodeRoll)List$"
  ignoreFields:
    - "TypeMeta$"
render:
  kubernetesVersion: "1.34"
