{{- /* Templates rather than crds/, so that upgrades update them. Deleting a CRD deletes its objects, hence keep. */ -}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- $_ := set $crd.metadata.annotations "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
