calls:
- action: CreateCluster
  at: "2027-03-01T09:00:00Z"
  body: '{"name":"prod","region_id":"cn-hangzhou","cluster_type":"ManagedKubernetes","cluster_spec":"ack.pro.small","tags":[{"key":"ack.poolkeeper.dev/owner","value":"rig/shutdown-hours/prod"}],"vpcid":"vpc-example","vswitch_ids":["vsw-a","vsw-b"],"container_cidr":"10.64.0.0/16","service_cidr":"172.21.0.0/20","addons":[{"name":"flannel"}]}'
  target: /clusters
- action: CreateClusterNodePool
  at: "2027-03-01T09:00:02Z"
  body: '{"nodepool_info":{"name":"web"},"scaling_group":{"desired_size":3,"instance_types":["ecs.g7.xlarge"],"vswitch_ids":["vsw-a","vsw-b"],"system_disk_category":"cloud_essd","system_disk_size":120,"tags":[{"key":"ack.poolkeeper.dev/owner","value":"rig/shutdown-hours/web"}]}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools
- action: ModifyClusterNodePool
  at: "2027-03-01T10:00:00Z"
  body: '{"scaling_group":{"desired_size":0}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336
instances: null
login:
  resourceVersion: "205"
  uid: 66749dcd-3b07-422e-b699-9b9d58a94880
next:
  ModifyClusterNodePool: 2
  RemoveNodePoolNodes: 1
now: "2027-03-01T11:00:05Z"
objects:
- apiVersion: ack.poolkeeper.dev/v1alpha1
  kind: ManagedCluster
  metadata:
    creationTimestamp: "2026-12-29T06:47:05Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 1
    name: prod
    namespace: shutdown-hours
    resourceVersion: "304"
    uid: c6c86657-9faa-4ee3-975d-769c0c47a0f2
  spec:
    clusterSpec: ack.pro.small
    containerCIDR: 10.64.0.0/16
    credentials:
      secretRef:
        name: alibaba
    mode: Manage
    regionID: cn-hangzhou
    serviceCIDR: 172.21.0.0/20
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
      private: https://127.0.0.1:42615/private/c1d4f13a4c76e26581a370885ca9b8600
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
      ack.poolkeeper.dev/applied: '{"version":1,"values":{"kubernetesVersion":"1.35.1-aliyun.1"}}'
      ack.poolkeeper.dev/task-runs: '{"renew":{"timing":"0 13 * * * UTC","since":"2027-03-01T09:00:02Z"}}'
      ack.poolkeeper.dev/template: '{"version":1,"declared":{"kubernetesConfig.labels":"74234e98afe7498f","kubernetesConfig.preUserData":"74234e98afe7498f","kubernetesConfig.taints":"74234e98afe7498f","kubernetesConfig.userData":"74234e98afe7498f","scalingGroup.dataDisks":"74234e98afe7498f","scalingGroup.diskInit":"74234e98afe7498f","scalingGroup.instanceTypes":"11e61a4c94186615","scalingGroup.rdsInstances":"74234e98afe7498f","scalingGroup.spotPriceLimit":"74234e98afe7498f","scalingGroup.systemDiskCategory":"a321d5e4c386533a","scalingGroup.systemDiskSize":"2abaca4911e68fa9","scalingGroup.tags":"74234e98afe7498f","scalingGroup.vswitchIDs":"a4bf0180b4e2f1d5"}}'
      ack.poolkeeper.dev/usual-size: '{"desiredSize":3}'
    creationTimestamp: "2026-12-29T06:47:05Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 2
    name: web
    namespace: shutdown-hours
    resourceVersion: "300"
    uid: b7caafe6-6bbf-4ddd-8aa8-58931111289c
  spec:
    clusterRef:
      name: prod
    ignoreFields:
    - scalingGroup.desiredSize
    mode: Manage
    scalingGroup:
      desiredSize: 1
      instanceTypes:
      - ecs.g7.xlarge
      systemDiskCategory: cloud_essd
      systemDiskSize: 120
      vswitchIDs:
      - vsw-a
      - vsw-b
    schedule:
      shutdownHours:
      - Mon:10:00-Mon:12:00
      tasks:
      - action: Roll
        cron: 0 13 * * *
        name: renew
      timeZone: UTC
    updatePolicy:
      rollSettings:
        batchMinHealthyPercentage: 50
        batchSizePercentage: 100
        drain: ACK
        drainTimeout: 30m
        gracePeriod: 15m
        onFailure: Stop
        respectDoNotDisrupt: true
        respectPDB: true
        strategy: Surge
  status:
    cloudConditions:
    - lastTransitionTime: "2027-03-01T17:00:02+08:00"
      reason: UpgradeDisabled
      status: "True"
      type: ImageUpgradeReady
    clusterID: c1d4f13a4c76e26581a370885ca9b8600
    conditions:
    - lastTransitionTime: "2027-03-01T09:00:05Z"
      message: 0 of 0 nodes are Ready
      observedGeneration: 2
      reason: NodesReady
      status: "True"
      type: NodesReady
    - lastTransitionTime: "2027-03-01T10:00:02Z"
      message: The cloud matches the spec
      observedGeneration: 2
      reason: InSync
      status: "True"
      type: Synced
    - lastTransitionTime: "2027-03-01T10:00:02Z"
      message: 0 of 0 nodes are Ready
      observedGeneration: 2
      reason: ShutdownHours
      status: "True"
      type: Ready
    created: "2027-03-01T17:00:02+08:00"
    desiredNodes: 0
    failedNodes: 0
    healthyNodes: 0
    imageID: aliyunlinux3containeroptimized_20G_alibase_20260101.vhd
    initialNodes: 0
    kubernetesVersion: 1.35.1-aliyun.1
    nodePoolID: np96bc4553c8e407f62459459bab4fb336
    observedGeneration: 2
    offlineNodes: 0
    outdatedNodes: 0
    ownership: Tag
    readyNodes: 0
    regionID: cn-hangzhou
    removingNodes: 0
    scalingGroupID: asg-93092395c72e774715c0
    schedule:
      desiredSize: 0
      next:
        at: "2027-03-01T12:00:00Z"
        desiredSize: 3
        source: Cloud
      source: ShutdownHours
      tasks:
      - name: renew
        nextRun: "2027-03-01T13:00:00Z"
    servingNodes: 0
    state: active
    totalNodes: 0
    updated: "2027-03-01T18:00:02+08:00"
