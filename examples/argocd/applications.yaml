# Replace the repository URLs and the image with yours. Neither Application has
# Argo CD's resources finalizer, so deleting one deletes nothing else.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: poolkeeper
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/poolkeeper.git
    targetRevision: v0.1.0
    path: charts/poolkeeper
    helm:
      valuesObject:
        ownerID: prod-management
        image:
          repository: registry.example.com/poolkeeper
          tag: v0.1.0
  destination:
    server: https://kubernetes.default.svc
    namespace: poolkeeper-system
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: fleet
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/fleet.git
    targetRevision: main
    path: fleet
  destination:
    server: https://kubernetes.default.svc
    namespace: fleet
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
    # The first sync may come before the operator's CRDs.
    retry:
      limit: 5
      backoff:
        duration: 30s
