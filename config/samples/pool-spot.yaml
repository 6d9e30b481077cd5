# An autoscaled pool of spot instances, with one pay-as-you-go node as its base.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: NodePool
metadata:
  name: spot
spec:
  clusterRef:
    name: prod
  autoScaling:
    enable: true
    minInstances: 1
    maxInstances: 10
    type: spot
  scalingGroup:
    instanceTypes: [ecs.c7.xlarge, ecs.g7.xlarge]
    vswitchIDs: [vsw-a, vsw-b]
    multiAZPolicy: COST_OPTIMIZED
    spotStrategy: SpotWithPriceLimit
    spotPriceLimit:
      - {instanceType: ecs.c7.xlarge, priceLimit: 0.45}
      - {instanceType: ecs.g7.xlarge, priceLimit: 0.6}
    spotInstanceRemedy: true
    onDemandBaseCapacity: 1
    onDemandPercentageAboveBaseCapacity: 0
    compensateWithOnDemand: true
    systemDiskCategory: cloud_essd
    systemDiskSize: 80
  kubernetesConfig:
    labels:
      capacity: spot
