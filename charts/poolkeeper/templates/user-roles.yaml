apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "poolkeeper.name" . }}-view
  labels:
    {{- include "poolkeeper.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: {{ .Values.rbac.aggregate | quote }}
rules:
  - apiGroups: [ack.poolkeeper.dev]
    resources: [managedclusters, nodepools, nodepools/scale, noderolls]
    verbs: [get, list, watch]
---
# No ManagedClusters: whoever writes one chooses the credentials and the limits.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "poolkeeper.name" . }}-edit
  labels:
    {{- include "poolkeeper.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: {{ .Values.rbac.aggregate | quote }}
rules:
  - apiGroups: [ack.poolkeeper.dev]
    resources: [nodepools, nodepools/scale, noderolls]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
