# A pool of fixed size.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: NodePool
metadata:
  name: web
spec:
  clusterRef:
    name: prod
  scalingGroup:
    desiredSize: 3
    instanceTypes: [ecs.g7.xlarge]
    vswitchIDs: [vsw-a, vsw-b]
    systemDiskCategory: cloud_essd
    systemDiskSize: 120
    tags:
      team: web
  kubernetesConfig:
    labels:
      tier: web
    taints:
      - {key: dedicated, value: web, effect: NoSchedule}
