# A cap on what all the pools of an existing cluster may add up to, declared or not.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: ManagedCluster
metadata:
  name: capped
spec:
  regionID: cn-hangzhou
  credentials:
    secretRef:
      name: alibaba
  clusterID: cfedcba9876543210fedcba9876543210
  mode: Observe
  resourceLimits:
    maxVCPU: 400
    maxMemoryGiB: 1600
