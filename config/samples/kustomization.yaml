# What `make demo` applies: one cluster, a pool of fixed size and an autoscaled one.
# The cluster reads its keys from a Secret named alibaba; see docs/credentials.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - cluster-flannel.yaml
  - pool-web.yaml
  - pool-spot.yaml
