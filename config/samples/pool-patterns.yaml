# A pool that takes any instance type of a given shape, so that one running out of stock does not stop it.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: NodePool
metadata:
  name: patterns
spec:
  clusterRef:
    name: prod
  scalingGroup:
    desiredSize: 2
    instancePatterns:
      - instanceFamilyLevel: EnterpriseLevel
        minCPUCores: 4
        maxCPUCores: 8
        minMemorySize: 8
        maxMemorySize: 32
        cpuArchitectures: [X86]
        excludedInstanceTypes: [ecs.c6.*]
    vswitchIDs: [vsw-a, vsw-b]
    systemDiskCategories: [cloud_essd, cloud_auto]
    systemDiskSize: 120
