# An autoscaled pool that keeps spare room for new pods, with disks sized by its vCPUs.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: NodePool
metadata:
  name: api
spec:
  clusterRef:
    name: prod
  autoScaling:
    enable: true
    minInstances: 2
    maxInstances: 20
  scalingGroup:
    instanceTypes: [ecs.g7.xlarge, ecs.g7.2xlarge]
    vswitchIDs: [vsw-a, vsw-b]
    systemDiskCategory: cloud_essd
    dataDisks:
      - category: cloud_essd
  diskSizes:
    systemDisk: {baseGiB: 50, perVCPUGiB: 10}
    dataDisks:
      - {index: 0, baseGiB: 100, perVCPUGiB: 20}
  headroom:
    units:
      - {count: 3, cpu: 2, memory: 4Gi}
    percentage: 10
