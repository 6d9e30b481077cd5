# What the fleet Application points at: clusters in one wave and pools in the
# next, and a person confirms before either is deleted.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../config/samples # your manifests
patches:
  - target:
      group: ack.poolkeeper.dev
      kind: ManagedCluster
    patch: |
      kind: ManagedCluster
      metadata:
        name: any
        annotations:
          argocd.argoproj.io/sync-wave: "1"
          argocd.argoproj.io/sync-options: Prune=confirm,Delete=confirm
  - target:
      group: ack.poolkeeper.dev
      kind: NodePool
    patch: |
      kind: NodePool
      metadata:
        name: any
        annotations:
          argocd.argoproj.io/sync-wave: "2"
          argocd.argoproj.io/sync-options: Prune=confirm,Delete=confirm
