# A cluster that exists already. The operator never changes or deletes it, but pools can join it.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: ManagedCluster
metadata:
  name: existing
spec:
  regionID: cn-hangzhou
  credentials:
    secretRef:
      name: alibaba
  clusterID: c0123456789abcdef0123456789abcdef
  mode: Observe
