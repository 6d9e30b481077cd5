calls:
- action: CreateCluster
  at: "2027-03-01T09:00:00Z"
  body: '{"name":"prod","region_id":"cn-hangzhou","cluster_type":"ManagedKubernetes","cluster_spec":"ack.pro.small","tags":[{"key":"ack.poolkeeper.dev/owner","value":"rig/surge-in-mid-batch/prod"}],"vpcid":"vpc-example","vswitch_ids":["vsw-a","vsw-b"],"container_cidr":"10.64.0.0/16","service_cidr":"172.21.0.0/20","addons":[{"name":"flannel"}]}'
  target: /clusters
- action: CreateClusterNodePool
  at: "2027-03-01T09:00:02Z"
  body: '{"nodepool_info":{"name":"web"},"scaling_group":{"desired_size":4,"instance_types":["ecs.g7.xlarge"],"vswitch_ids":["vsw-a","vsw-b"],"system_disk_category":"cloud_essd","system_disk_size":120,"tags":[{"key":"ack.poolkeeper.dev/owner","value":"rig/surge-in-mid-batch/web"}]}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools
- action: ModifyClusterNodePool
  at: "2027-03-01T09:00:05Z"
  body: '{"scaling_group":{"image_id":"m-new"}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336
- action: ModifyClusterNodePool
  at: "2027-03-01T09:00:07.5Z"
  body: '{"scaling_group":{"desired_size":6}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336
- action: RemoveNodePoolNodes
  at: "2027-03-01T09:00:10.5Z"
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336/nodes?drain_node=true&instance_ids=%5B%22i-4b31d47a6e9382fbde1b%22%2C%22i-787f6d471467bd457823%22%5D&release_node=true
- action: ModifyClusterNodePool
  at: "2027-03-01T09:00:12.5Z"
  body: '{"scaling_group":{"desired_size":6}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336
instances:
- i-a21e3ef7d4bf0fd6d8d4
- i-d4d8886e35c55f731b79
- i-04d9f361f400b09acecf
- i-7fa72f5668240346a35b
- i-1ac942e908e7c8673e06
- i-725cbe6c59a6c410b8db
login:
  resourceVersion: "232"
  uid: 5a6288a6-13d0-4544-92ea-bedeff5b17de
next:
  RemoveNodePoolNodes: 1
now: "2027-03-01T09:00:14.5Z"
objects:
- apiVersion: ack.poolkeeper.dev/v1alpha1
  kind: ManagedCluster
  metadata:
    creationTimestamp: "2026-12-29T06:47:06Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 1
    name: prod
    namespace: surge-in-mid-batch
    resourceVersion: "277"
    uid: a5194ffe-bf0b-4150-a7c2-47ebaa28c910
  spec:
    clusterSpec: ack.pro.small
    containerCIDR: 10.64.0.0/16
    credentials:
      secretRef:
        name: alibaba
    mode: Manage
    regionID: cn-hangzhou
    resourceLimits:
      maxVCPU: 24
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
      private: https://127.0.0.1:45625/private/c1d4f13a4c76e26581a370885ca9b8600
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
      ack.poolkeeper.dev/template: '{"version":1,"declared":{"kubernetesConfig.labels":"74234e98afe7498f","kubernetesConfig.preUserData":"74234e98afe7498f","kubernetesConfig.taints":"74234e98afe7498f","kubernetesConfig.userData":"74234e98afe7498f","scalingGroup.dataDisks":"74234e98afe7498f","scalingGroup.diskInit":"74234e98afe7498f","scalingGroup.imageID":"e8b56756d7fa463b","scalingGroup.instanceTypes":"11e61a4c94186615","scalingGroup.rdsInstances":"74234e98afe7498f","scalingGroup.spotPriceLimit":"74234e98afe7498f","scalingGroup.systemDiskCategory":"a321d5e4c386533a","scalingGroup.systemDiskSize":"2abaca4911e68fa9","scalingGroup.tags":"74234e98afe7498f","scalingGroup.vswitchIDs":"a4bf0180b4e2f1d5"},"edits":[{"from":{"scalingGroup.imageID":"f9679a21f9c7f8e8"},"before":{"newest":"2027-03-01T09:00:04Z","ids":["i-4b31d47a6e9382fbde1b","i-787f6d471467bd457823","i-a21e3ef7d4bf0fd6d8d4","i-d4d8886e35c55f731b79"]}}],"revision":1,"answered":1}'
    creationTimestamp: "2026-12-29T06:47:06Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 2
    name: web
    namespace: surge-in-mid-batch
    resourceVersion: "441"
    uid: 7a80e61a-7df0-40a5-8c6a-7a2cae427c9f
  spec:
    clusterRef:
      name: prod
    mode: Manage
    scalingGroup:
      desiredSize: 4
      imageID: m-new
      instanceTypes:
      - ecs.g7.xlarge
      systemDiskCategory: cloud_essd
      systemDiskSize: 120
      vswitchIDs:
      - vsw-a
      - vsw-b
    updatePolicy:
      roll: OnChange
      rollSettings:
        batchMinHealthyPercentage: 50
        batchSizePercentage: 50
        drain: ACK
        drainTimeout: 30m
        gracePeriod: 15m
        onFailure: Stop
        respectDoNotDisrupt: true
        respectPDB: true
        strategy: Surge
  status:
    capacity:
      keptNodes: 4
      memoryMiB: 98304
      nodeTypes:
      - ecs.g7.xlarge
      nodes: 4
      surge: 2
      vCPU: 24
    cloudConditions:
    - lastTransitionTime: "2027-03-01T17:00:02+08:00"
      reason: UpgradeDisabled
      status: "True"
      type: ImageUpgradeReady
    clusterID: c1d4f13a4c76e26581a370885ca9b8600
    conditions:
    - lastTransitionTime: "2027-03-01T09:00:05Z"
      message: 4 of 4 nodes are Ready
      observedGeneration: 2
      reason: NodesReady
      status: "True"
      type: NodesReady
    - lastTransitionTime: "2027-03-01T09:00:14Z"
      message: The cloud matches the spec
      observedGeneration: 2
      reason: InSync
      status: "True"
      type: Synced
    - lastTransitionTime: "2027-03-01T09:00:05Z"
      message: The roll web-fcb03448 is running
      observedGeneration: 2
      reason: Rolling
      status: "False"
      type: Ready
    - lastTransitionTime: "2027-03-01T09:00:05Z"
      message: The roll web-fcb03448 is running
      observedGeneration: 2
      reason: Rolling
      status: "True"
      type: Reconciling
    created: "2027-03-01T17:00:02+08:00"
    desiredNodes: 4
    failedNodes: 0
    healthyNodes: 4
    imageID: m-new
    initialNodes: 2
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
    totalNodes: 6
    updated: "2027-03-01T17:00:14.5+08:00"
- apiVersion: ack.poolkeeper.dev/v1alpha1
  kind: NodeRoll
  metadata:
    annotations:
      ack.poolkeeper.dev/progress: '{"name":"web-fcb03448","startedAt":"2027-03-01T09:00:07Z","cutoff":{"newest":"2027-03-01T09:00:04Z","ids":["i-4b31d47a6e9382fbde1b","i-787f6d471467bd457823","i-a21e3ef7d4bf0fd6d8d4","i-d4d8886e35c55f731b79"]},"poolSize":4,"batches":2,"replaced":2,"left":2,"batch":{"stage":"Adding","since":"2027-03-01T09:00:14.5Z","nodes":["i-a21e3ef7d4bf0fd6d8d4","i-d4d8886e35c55f731b79"],"size":2,"revision":1,"surge":2,"ordered":true,"before":{"newest":"2027-03-01T09:00:09Z","ids":["i-04d9f361f400b09acecf","i-7fa72f5668240346a35b"]},"count":4,"floor":4,"base":{"desired":4},"seen":{"desired":6},"asked":{"desired":6}}}'
    creationTimestamp: "2026-12-29T06:47:07Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 1
    labels:
      ack.poolkeeper.dev/trigger: template-change
    name: web-fcb03448
    namespace: surge-in-mid-batch
    ownerReferences:
    - apiVersion: ack.poolkeeper.dev/v1alpha1
      controller: true
      kind: NodePool
      name: web
      uid: 7a80e61a-7df0-40a5-8c6a-7a2cae427c9f
    resourceVersion: "435"
    uid: 9b9bd8ea-7636-4e47-bb76-eedee71e7a66
  spec:
    batchMinHealthyPercentage: 50
    batchSizePercentage: 50
    comment: The pool's template was edited
    drain: ACK
    drainTimeout: 30m0s
    gracePeriod: 15m0s
    nodePoolRef:
      name: web
    onFailure: Stop
    respectDoNotDisrupt: true
    respectPDB: true
    scope: Outdated
    strategy: Surge
  status:
    batch: 2
    batches: 2
    blockedNodes: 0
    conditions:
    - lastTransitionTime: "2027-03-01T09:00:07Z"
      message: 'batch 2: 0 of 2 new nodes Ready'
      observedGeneration: 1
      reason: AddingNodes
      status: "False"
      type: Ready
    - lastTransitionTime: "2027-03-01T09:00:07Z"
      message: 'batch 2: 0 of 2 new nodes Ready'
      observedGeneration: 1
      reason: AddingNodes
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2027-03-01T09:00:07Z"
      message: 'batch 2: 0 of 2 new nodes Ready'
      observedGeneration: 1
      reason: AddingNodes
      status: "False"
      type: Stalled
    observedGeneration: 1
    phase: Running
    replacedNodes: 2
    startedAt: "2027-03-01T09:00:07Z"
    totalNodes: 4
