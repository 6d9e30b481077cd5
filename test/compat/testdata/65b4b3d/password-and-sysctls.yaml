calls:
- action: CreateCluster
  at: "2027-03-01T09:00:00Z"
  body: '{"name":"prod","region_id":"cn-hangzhou","cluster_type":"ManagedKubernetes","cluster_spec":"ack.pro.small","tags":[{"key":"ack.poolkeeper.dev/owner","value":"rig/password-and-sysctls/prod"}],"vpcid":"vpc-example","vswitch_ids":["vsw-a","vsw-b"],"container_cidr":"10.64.0.0/16","service_cidr":"172.21.0.0/20","snat_entry":true,"addons":[{"name":"flannel"}]}'
  target: /clusters
- action: CreateClusterNodePool
  at: "2027-03-01T09:00:02Z"
  body: '{"nodepool_info":{"name":"web"},"scaling_group":{"desired_size":2,"instance_types":["ecs.g7.xlarge"],"vswitch_ids":["vsw-a","vsw-b"],"system_disk_category":"cloud_essd","system_disk_size":120,"tags":[{"key":"ack.poolkeeper.dev/owner","value":"rig/password-and-sysctls/web"}],"login_password":"Passw0rd-dummy"}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools
- action: ModifyNodePoolNodeConfig
  at: "2027-03-01T09:00:04Z"
  body: '{"os_config":{"sysctl":{"vm.max_map_count":"262144"}},"rolling_policy":{"max_parallelism":1}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336/node_config
instances:
- i-4b31d47a6e9382fbde1b
- i-a21e3ef7d4bf0fd6d8d4
login:
  resourceVersion: "444"
  uid: bc19cd08-4445-419a-8d96-5f4fc16d076d
next: {}
now: "2027-03-01T09:00:06Z"
objects:
- apiVersion: ack.poolkeeper.dev/v1alpha1
  kind: ManagedCluster
  metadata:
    annotations:
      ack.poolkeeper.dev/applied: '{"version":1,"values":{"snatEntry":"b5bea41b6c623f7c"}}'
    creationTimestamp: "2026-12-29T06:47:08Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 1
    name: prod
    namespace: password-and-sysctls
    resourceVersion: "476"
    uid: 09abe2e1-222d-41ce-a74e-76f1c6f00ae0
  spec:
    clusterSpec: ack.pro.small
    containerCIDR: 10.64.0.0/16
    credentials:
      secretRef:
        name: alibaba
    mode: Manage
    regionID: cn-hangzhou
    resourceLimits:
      maxVCPU: 64
    serviceCIDR: 172.21.0.0/20
    snatEntry: true
    vpcID: vpc-example
    vswitchIDs:
    - vsw-a
    - vsw-b
  status:
    clusterID: c1d4f13a4c76e26581a370885ca9b8600
    conditions:
    - lastTransitionTime: "2027-03-01T09:00:02Z"
      message: The cloud matches the spec
      observedGeneration: 1
      reason: InSync
      status: "True"
      type: Synced
    - lastTransitionTime: "2027-03-01T09:00:02Z"
      message: The cluster runs 1.35.1-aliyun.1
      observedGeneration: 1
      reason: Ready
      status: "True"
      type: Ready
    created: "2027-03-01T17:00:00+08:00"
    currentVersion: 1.35.1-aliyun.1
    endpoints:
      private: https://127.0.0.1:46229/private/c1d4f13a4c76e26581a370885ca9b8600
    initVersion: 1.35.1-aliyun.1
    networkMode: vpc
    networkPlugin: Flannel
    nodeCount: 0
    observedGeneration: 1
    ownership: Tag
    securityGroupID: sg-9344ed7e8b1608012ebd
    state: running
    updated: "2027-03-01T17:00:02+08:00"
    vpcID: vpc-example
    vswitchIDs:
    - vsw-a
    - vsw-b
    workerRAMRoleName: KubernetesWorkerRole-5abf3b9b530548255cf4e47971f33e71
    zoneID: cn-hangzhou-a
- apiVersion: ack.poolkeeper.dev/v1alpha1
  kind: NodePool
  metadata:
    annotations:
      ack.poolkeeper.dev/applied: '{"version":1,"values":{"kubernetesVersion":"1.35.1-aliyun.1","nodeConfig.nodeOSConfig.sysctl":"47fefc4617f5c5eb","scalingGroup.loginPasswordSecretRef":"46c975227beb3fed"}}'
      ack.poolkeeper.dev/template: '{"version":1,"declared":{"kubernetesConfig.labels":"74234e98afe7498f","kubernetesConfig.preUserData":"74234e98afe7498f","kubernetesConfig.taints":"74234e98afe7498f","kubernetesConfig.userData":"74234e98afe7498f","scalingGroup.dataDisks":"74234e98afe7498f","scalingGroup.diskInit":"74234e98afe7498f","scalingGroup.instanceTypes":"11e61a4c94186615","scalingGroup.loginPasswordSecretRef":"46c975227beb3fed","scalingGroup.rdsInstances":"74234e98afe7498f","scalingGroup.spotPriceLimit":"74234e98afe7498f","scalingGroup.systemDiskCategory":"a321d5e4c386533a","scalingGroup.systemDiskSize":"2abaca4911e68fa9","scalingGroup.tags":"74234e98afe7498f","scalingGroup.vswitchIDs":"a4bf0180b4e2f1d5"}}'
    creationTimestamp: "2026-12-29T06:47:08Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 1
    name: web
    namespace: password-and-sysctls
    resourceVersion: "495"
    uid: 9ec5652f-0837-475a-8951-dd819d06790b
  spec:
    clusterRef:
      name: prod
    kubernetesVersion: Cluster
    mode: Manage
    nodeConfig:
      nodeOSConfig:
        sysctl:
          vm.max_map_count: 262144
    scalingGroup:
      desiredSize: 2
      instanceTypes:
      - ecs.g7.xlarge
      loginPasswordSecretRef:
        key: password
        name: login
      systemDiskCategory: cloud_essd
      systemDiskSize: 120
      vswitchIDs:
      - vsw-a
      - vsw-b
  status:
    capacity:
      keptNodes: 2
      memoryMiB: 49152
      nodeTypes:
      - ecs.g7.xlarge
      nodes: 2
      surge: 1
      vCPU: 12
    cloudConditions:
    - lastTransitionTime: "2027-03-01T17:00:02+08:00"
      reason: UpgradeDisabled
      status: "True"
      type: ImageUpgradeReady
    clusterID: c1d4f13a4c76e26581a370885ca9b8600
    conditions:
    - lastTransitionTime: "2027-03-01T09:00:06Z"
      message: 2 of 2 nodes are Ready
      observedGeneration: 1
      reason: NodesReady
      status: "True"
      type: NodesReady
    - lastTransitionTime: "2027-03-01T09:00:06Z"
      message: The cloud matches the spec
      observedGeneration: 1
      reason: InSync
      status: "True"
      type: Synced
    - lastTransitionTime: "2027-03-01T09:00:06Z"
      message: 2 of 2 nodes are Ready
      observedGeneration: 1
      reason: Ready
      status: "True"
      type: Ready
    created: "2027-03-01T17:00:02+08:00"
    desiredNodes: 2
    failedNodes: 0
    healthyNodes: 2
    imageID: aliyunlinux3containeroptimized_20G_alibase_20260101.vhd
    initialNodes: 0
    kubernetesVersion: 1.35.1-aliyun.1
    managedPaths:
    - nodeConfig.nodeOSConfig.sysctl
    nodePoolID: np96bc4553c8e407f62459459bab4fb336
    observedGeneration: 1
    offlineNodes: 0
    outdatedNodes: 0
    ownership: Tag
    readyNodes: 2
    regionID: cn-hangzhou
    removingNodes: 0
    scalingGroupID: asg-93092395c72e774715c0
    servingNodes: 2
    state: active
    totalNodes: 2
    updated: "2027-03-01T17:00:06+08:00"
