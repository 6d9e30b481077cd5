---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolkeeper
rules:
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
  - ack.poolkeeper.dev
  resources:
  - noderolls/status
  verbs:
  - patch
