# The whole install. Create the namespace yourself: it is left out so that
# removing the operator cannot take the objects in it along.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: poolkeeper-system
resources:
  - ../crd
  - ../manager
patches:
  # Deleting a CRD deletes its objects, so no GitOps tool may prune one.
  - target:
      kind: CustomResourceDefinition
    patch: |
      kind: CustomResourceDefinition
      metadata:
        name: any
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          kustomize.toolkit.fluxcd.io/prune: disabled
