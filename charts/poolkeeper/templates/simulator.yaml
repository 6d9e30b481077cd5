{{- if .Values.simulator.enabled }}
{{- $name := printf "%s-simulator" (include "poolkeeper.name" .) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "poolkeeper.simulatorLabels" . | nindent 4 }}
spec:
  # Two pods would be two different clouds.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "poolkeeper.simulatorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "poolkeeper.simulatorLabels" . | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "poolkeeper.pod" . | nindent 6 }}
      containers:
        - name: simulator
          {{- include "poolkeeper.container" . | nindent 10 }}
          command: [/acksim]
          args: ["--listen=:8090"]
          ports:
            - name: http
              containerPort: 8090
          readinessProbe:
            httpGet:
              path: /_sim/clock
              port: http
            periodSeconds: 5
          resources:
            requests:
              cpu: 10m
              memory: 64Mi
            limits:
              memory: 512Mi
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "poolkeeper.simulatorLabels" . | nindent 4 }}
spec:
  selector:
    {{- include "poolkeeper.simulatorLabels" . | nindent 4 }}
  ports:
    - name: http
      port: 8090
      targetPort: http
---
# The simulator's control API has no authentication. People reach it with kubectl port-forward.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "poolkeeper.simulatorLabels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "poolkeeper.simulatorLabels" . | nindent 6 }}
  ingress:
    - from:
        - podSelector:
            matchLabels:
              {{- include "poolkeeper.managerLabels" . | nindent 14 }}
{{- end }}
