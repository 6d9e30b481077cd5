---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolkeeper
rules:
- apiGroups:
  - ""
  resourceNames:
  - kube-system
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - ack.poolkeeper.dev
  resources:
  - managedclusters
  - nodepools
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ack.poolkeeper.dev
  resources:
  - managedclusters/status
  - nodepools/status
  - noderolls/status
  verbs:
  - patch
- apiGroups:
  - ack.poolkeeper.dev
  resources:
  - noderolls
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - managedclusters.ack.poolkeeper.dev
  - nodepools.ack.poolkeeper.dev
  - noderolls.ack.poolkeeper.dev
  resources:
  - customresourcedefinitions
  verbs:
  - get
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
