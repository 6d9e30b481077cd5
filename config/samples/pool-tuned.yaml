# A pool with its own kubelet, containerd and kernel settings. Edits to them reach two nodes at a time.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: NodePool
metadata:
  name: tuned
spec:
  clusterRef:
    name: prod
  updatePolicy:
    maxParallelism: 2
  scalingGroup:
    desiredSize: 2
    instanceTypes: [ecs.r7.2xlarge]
    vswitchIDs: [vsw-a, vsw-b]
    systemDiskCategory: cloud_essd
    systemDiskSize: 120
  kubernetesConfig:
    userData: |
      #!/bin/bash
      mkdir -p /var/cache/app
  nodeConfig:
    kubeletConfiguration:
      cpuManagerPolicy: static
      kubeReserved: {cpu: 0.5, memory: 1Gi}
      evictionHard: {memory.available: 500Mi, nodefs.available: 10%}
      serializeImagePulls: false
      containerLogMaxSize: 50Mi
    containerdConfig:
      maxConcurrentDownloads: 6
      limitNoFile: 1048576
    nodeOSConfig:
      sysctl:
        net.core.somaxconn: 32768
        vm.max_map_count: 262144
      hugepage:
        transparentEnabled: madvise
