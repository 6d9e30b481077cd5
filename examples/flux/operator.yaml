# Installs the operator. Replace the repository URL and the image with yours.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: poolkeeper
  namespace: flux-system
spec:
  interval: 1h
  url: https://git.example.com/platform/poolkeeper.git
  ref:
    tag: v0.1.0
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: poolkeeper
  namespace: flux-system
spec:
  interval: 1h
  releaseName: poolkeeper
  targetNamespace: poolkeeper-system
  install:
    # Helm leaves this namespace in place when the release goes.
    createNamespace: true
  chart:
    spec:
      chart: charts/poolkeeper
      reconcileStrategy: Revision
      sourceRef:
        kind: GitRepository
        name: poolkeeper
  values:
    ownerID: prod-management
    image:
      repository: registry.example.com/poolkeeper
      tag: v0.1.0
