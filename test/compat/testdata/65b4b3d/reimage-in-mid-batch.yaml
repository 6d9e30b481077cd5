calls:
- action: CreateCluster
  at: "2027-03-01T09:00:00Z"
  body: '{"name":"prod","region_id":"cn-hangzhou","cluster_type":"ManagedKubernetes","cluster_spec":"ack.pro.small","tags":[{"key":"ack.poolkeeper.dev/owner","value":"rig/reimage-in-mid-batch/prod"}],"vpcid":"vpc-example","vswitch_ids":["vsw-a","vsw-b"],"container_cidr":"10.64.0.0/16","service_cidr":"172.21.0.0/20","addons":[{"name":"flannel"}]}'
  target: /clusters
- action: CreateClusterNodePool
  at: "2027-03-01T09:00:02Z"
  body: '{"nodepool_info":{"name":"web"},"scaling_group":{"desired_size":4,"instance_types":["ecs.g7.xlarge"],"vswitch_ids":["vsw-a","vsw-b"],"system_disk_category":"cloud_essd","system_disk_size":120,"tags":[{"key":"ack.poolkeeper.dev/owner","value":"rig/reimage-in-mid-batch/web"}]}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools
- action: ModifyClusterNodePool
  at: "2027-03-01T09:00:05Z"
  body: '{"scaling_group":{"key_pair":"ops"}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336
- action: UpgradeClusterNodepool
  at: "2027-03-01T09:00:08Z"
  body: '{"image_id":"aliyunlinux3containeroptimized_20G_alibase_20260101.vhd","use_replace":true,"node_names":["cn-hangzhou.10.1.0.1","cn-hangzhou.10.1.0.3"],"rolling_policy":{"max_parallelism":2,"pause_policy":"NotPause"}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336/upgrade
- action: UpgradeClusterNodepool
  at: "2027-03-01T09:00:11.5Z"
  body: '{"image_id":"aliyunlinux3containeroptimized_20G_alibase_20260101.vhd","use_replace":true,"node_names":["cn-hangzhou.10.1.0.2","cn-hangzhou.10.1.0.4"],"rolling_policy":{"max_parallelism":2,"pause_policy":"NotPause"}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336/upgrade
instances:
- i-4b31d47a6e9382fbde1b
- i-a21e3ef7d4bf0fd6d8d4
- i-787f6d471467bd457823
- i-d4d8886e35c55f731b79
login:
  resourceVersion: "204"
  uid: 3d8330e0-e3c7-4576-b3da-9031a84e1868
next: {}
now: "2027-03-01T09:00:11.5Z"
objects:
- apiVersion: ack.poolkeeper.dev/v1alpha1
  kind: ManagedCluster
  metadata:
    creationTimestamp: "2026-12-29T06:47:05Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 1
    name: prod
    namespace: reimage-in-mid-batch
    resourceVersion: "243"
    uid: 5e29e0e2-d4e7-4703-915d-82260d63720c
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
      private: https://127.0.0.1:43263/private/c1d4f13a4c76e26581a370885ca9b8600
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
      ack.poolkeeper.dev/template: '{"version":1,"declared":{"kubernetesConfig.labels":"74234e98afe7498f","kubernetesConfig.preUserData":"74234e98afe7498f","kubernetesConfig.taints":"74234e98afe7498f","kubernetesConfig.userData":"74234e98afe7498f","scalingGroup.dataDisks":"74234e98afe7498f","scalingGroup.diskInit":"74234e98afe7498f","scalingGroup.instanceTypes":"11e61a4c94186615","scalingGroup.keyPair":"145d8954cadc6d17","scalingGroup.rdsInstances":"74234e98afe7498f","scalingGroup.spotPriceLimit":"74234e98afe7498f","scalingGroup.systemDiskCategory":"a321d5e4c386533a","scalingGroup.systemDiskSize":"2abaca4911e68fa9","scalingGroup.tags":"74234e98afe7498f","scalingGroup.vswitchIDs":"a4bf0180b4e2f1d5"},"edits":[{"from":{"scalingGroup.keyPair":"74234e98afe7498f"},"before":{"newest":"2027-03-01T09:00:04Z","ids":["i-4b31d47a6e9382fbde1b","i-787f6d471467bd457823","i-a21e3ef7d4bf0fd6d8d4","i-d4d8886e35c55f731b79"]},"reimaged":["i-4b31d47a6e9382fbde1b","i-787f6d471467bd457823"]}],"revision":1,"answered":1}'
    creationTimestamp: "2026-12-29T06:47:05Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 2
    name: web
    namespace: reimage-in-mid-batch
    resourceVersion: "387"
    uid: cde2666c-4221-4085-85e4-36cfbaad6b43
  spec:
    clusterRef:
      name: prod
    mode: Manage
    scalingGroup:
      desiredSize: 4
      instanceTypes:
      - ecs.g7.xlarge
      keyPair: ops
      systemDiskCategory: cloud_essd
      systemDiskSize: 120
      vswitchIDs:
      - vsw-a
      - vsw-b
  status:
    cloudConditions:
    - lastTransitionTime: "2027-03-01T17:00:02+08:00"
      reason: UpgradeDisabled
      status: "True"
      type: ImageUpgradeReady
    clusterID: c1d4f13a4c76e26581a370885ca9b8600
    conditions:
    - lastTransitionTime: "2027-03-01T09:00:11Z"
      message: 4 of 4 nodes are Ready
      observedGeneration: 2
      reason: NodesReady
      status: "True"
      type: NodesReady
    - lastTransitionTime: "2027-03-01T09:00:07Z"
      message: The cloud matches the spec
      observedGeneration: 2
      reason: InSync
      status: "True"
      type: Synced
    - lastTransitionTime: "2027-03-01T09:00:07Z"
      message: Waiting for ACK to reimage cn-hangzhou.10.1.0.2, cn-hangzhou.10.1.0.4
        for the roll once. The roll once is running
      observedGeneration: 2
      reason: Upgrading
      status: "False"
      type: Ready
    - lastTransitionTime: "2027-03-01T09:00:07Z"
      message: Waiting for ACK to reimage cn-hangzhou.10.1.0.2, cn-hangzhou.10.1.0.4
        for the roll once. The roll once is running
      observedGeneration: 2
      reason: Upgrading
      status: "True"
      type: Reconciling
    created: "2027-03-01T17:00:02+08:00"
    desiredNodes: 4
    failedNodes: 0
    healthyNodes: 4
    imageID: aliyunlinux3containeroptimized_20G_alibase_20260101.vhd
    initialNodes: 0
    kubernetesVersion: 1.35.1-aliyun.1
    nodePoolID: np96bc4553c8e407f62459459bab4fb336
    observedGeneration: 2
    offlineNodes: 0
    outdatedNodes: 2
    ownership: Tag
    readyNodes: 4
    regionID: cn-hangzhou
    removingNodes: 0
    scalingGroupID: asg-93092395c72e774715c0
    servingNodes: 4
    state: active
    task:
      action: UpgradeClusterNodepool
      generation: 2
      id: T-04d9f361f400b09acecfdf75
      sent:
      - digest: f62e04a75a708c99
        path: roll reimage
      startedAt: "2027-03-01T09:00:11.500000Z"
      summary: reimage cn-hangzhou.10.1.0.2, cn-hangzhou.10.1.0.4 for the roll once
    totalNodes: 4
    updated: "2027-03-01T17:00:10+08:00"
- apiVersion: ack.poolkeeper.dev/v1alpha1
  kind: NodeRoll
  metadata:
    annotations:
      ack.poolkeeper.dev/progress: '{"name":"once","startedAt":"2027-03-01T09:00:07Z","cutoff":{"newest":"2027-03-01T09:00:04Z","ids":["i-4b31d47a6e9382fbde1b","i-787f6d471467bd457823","i-a21e3ef7d4bf0fd6d8d4","i-d4d8886e35c55f731b79"]},"poolSize":4,"batches":2,"replaced":2,"left":2,"reimaged":["i-4b31d47a6e9382fbde1b","i-787f6d471467bd457823"],"batch":{"stage":"Reimaging","since":"2027-03-01T09:00:11.5Z","nodes":["i-a21e3ef7d4bf0fd6d8d4","i-d4d8886e35c55f731b79"],"size":2,"revision":1}}'
    creationTimestamp: "2026-12-29T06:47:06Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 1
    name: once
    namespace: reimage-in-mid-batch
    resourceVersion: "380"
    uid: 5c1e632b-6ecf-4c32-84c0-aa28b0a5afaf
  spec:
    batchMinHealthyPercentage: 50
    batchSizePercentage: 50
    drain: ACK
    drainTimeout: 30m
    gracePeriod: 15m
    nodePoolRef:
      name: web
    onFailure: Stop
    respectDoNotDisrupt: true
    respectPDB: true
    scope: Outdated
    strategy: Reimage
  status:
    batch: 2
    batches: 2
    blockedNodes: 0
    conditions:
    - lastTransitionTime: "2027-03-01T09:00:07Z"
      message: 'batch 2: ACK is reimaging cn-hangzhou.10.1.0.2, cn-hangzhou.10.1.0.4'
      observedGeneration: 1
      reason: Reimaging
      status: "False"
      type: Ready
    - lastTransitionTime: "2027-03-01T09:00:07Z"
      message: 'batch 2: ACK is reimaging cn-hangzhou.10.1.0.2, cn-hangzhou.10.1.0.4'
      observedGeneration: 1
      reason: Reimaging
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2027-03-01T09:00:07Z"
      message: 'batch 2: ACK is reimaging cn-hangzhou.10.1.0.2, cn-hangzhou.10.1.0.4'
      observedGeneration: 1
      reason: Reimaging
      status: "False"
      type: Stalled
    observedGeneration: 1
    phase: Running
    replacedNodes: 2
    startedAt: "2027-03-01T09:00:07Z"
    totalNodes: 4
