# A GPU pool that scales from zero, with a large disk for images.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: NodePool
metadata:
  name: gpu
spec:
  clusterRef:
    name: prod
  autoScaling:
    enable: true
    minInstances: 0
    maxInstances: 4
    type: gpu
  scalingGroup:
    instanceTypes: [ecs.gn7i-c8g1.2xlarge]
    vswitchIDs: [vsw-a]
    systemDiskCategory: cloud_essd
    systemDiskSize: 120
    dataDisks:
      - {category: cloud_essd, size: 500, performanceLevel: PL1, encrypted: true}
  kubernetesConfig:
    taints:
      - {key: nvidia.com/gpu, effect: NoSchedule}
