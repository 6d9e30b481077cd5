calls:
- action: CreateCluster
  at: "2027-03-01T09:00:00Z"
  body: '{"name":"prod","region_id":"cn-hangzhou","cluster_type":"ManagedKubernetes","cluster_spec":"ack.pro.small","tags":[{"key":"ack.poolkeeper.dev/owner","value":"rig/finished-roll-and-outdated-nodes/prod"}],"vpcid":"vpc-example","vswitch_ids":["vsw-a","vsw-b"],"container_cidr":"10.64.0.0/16","service_cidr":"172.21.0.0/20","addons":[{"name":"flannel"}]}'
  target: /clusters
- action: CreateClusterNodePool
  at: "2027-03-01T09:00:02Z"
  body: '{"nodepool_info":{"name":"web"},"scaling_group":{"desired_size":2,"instance_types":["ecs.g7.xlarge"],"vswitch_ids":["vsw-a","vsw-b"],"system_disk_category":"cloud_essd","system_disk_size":120,"tags":[{"key":"ack.poolkeeper.dev/owner","value":"rig/finished-roll-and-outdated-nodes/web"}]}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools
- action: ModifyClusterNodePool
  at: "2027-03-01T09:00:05.5Z"
  body: '{"scaling_group":{"desired_size":3}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336
- action: RemoveNodePoolNodes
  at: "2027-03-01T09:00:08.5Z"
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336/nodes?drain_node=true&instance_ids=%5B%22i-4b31d47a6e9382fbde1b%22%5D&release_node=true
- action: ModifyClusterNodePool
  at: "2027-03-01T09:00:10.5Z"
  body: '{"scaling_group":{"desired_size":3}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336
- action: RemoveNodePoolNodes
  at: "2027-03-01T09:00:13.5Z"
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336/nodes?drain_node=true&instance_ids=%5B%22i-a21e3ef7d4bf0fd6d8d4%22%5D&release_node=true
- action: ModifyClusterNodePool
  at: "2027-03-01T09:00:15.5Z"
  body: '{"scaling_group":{"system_disk_size":200}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336
- action: ModifyClusterNodePool
  at: "2027-03-01T09:00:17.5Z"
  body: '{"scaling_group":{"desired_size":3}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336
- action: ModifyClusterNodePool
  at: "2027-03-01T09:00:20.5Z"
  body: '{"scaling_group":{"desired_size":4}}'
  target: /clusters/c1d4f13a4c76e26581a370885ca9b8600/nodepools/np96bc4553c8e407f62459459bab4fb336
instances:
- i-d4d8886e35c55f731b79
- i-04d9f361f400b09acecf
- i-1ac942e908e7c8673e06
- i-36b913643e2469fd36d9
login:
  resourceVersion: "203"
  uid: 11e89f87-6a13-4c35-9283-ae287b5a9c0d
next:
  RemoveNodePoolNodes: 1
now: "2027-03-01T09:00:23.5Z"
objects:
- apiVersion: ack.poolkeeper.dev/v1alpha1
  kind: ManagedCluster
  metadata:
    creationTimestamp: "2026-12-29T06:47:05Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 1
    name: prod
    namespace: finished-roll-and-outdated-nodes
    resourceVersion: "258"
    uid: f3dfcbeb-5ad6-4741-bb2d-4a1e75c9a3a6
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
      private: https://127.0.0.1:35965/private/c1d4f13a4c76e26581a370885ca9b8600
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
      ack.poolkeeper.dev/override: '{"size":4,"until":"2027-03-01T11:00:00Z"}'
      ack.poolkeeper.dev/template: '{"version":1,"declared":{"kubernetesConfig.labels":"74234e98afe7498f","kubernetesConfig.preUserData":"74234e98afe7498f","kubernetesConfig.taints":"74234e98afe7498f","kubernetesConfig.userData":"74234e98afe7498f","scalingGroup.dataDisks":"74234e98afe7498f","scalingGroup.diskInit":"74234e98afe7498f","scalingGroup.instanceTypes":"11e61a4c94186615","scalingGroup.rdsInstances":"74234e98afe7498f","scalingGroup.spotPriceLimit":"74234e98afe7498f","scalingGroup.systemDiskCategory":"a321d5e4c386533a","scalingGroup.systemDiskSize":"27badc983df1780b","scalingGroup.tags":"74234e98afe7498f","scalingGroup.vswitchIDs":"a4bf0180b4e2f1d5"},"edits":[{"from":{"scalingGroup.systemDiskSize":"2abaca4911e68fa9"},"before":{"newest":"2027-03-01T09:00:12Z","ids":["i-04d9f361f400b09acecf"]}}],"revision":1,"answered":1}'
      ack.poolkeeper.dev/usual-size: '{"desiredSize":3}'
    creationTimestamp: "2026-12-29T06:47:05Z"
    finalizers:
    - ack.poolkeeper.dev/finalizer
    generation: 2
    name: web
    namespace: finished-roll-and-outdated-nodes
    resourceVersion: "481"
    uid: 9342708b-c06a-4b03-8f4e-75682a60e0e0
  spec:
    clusterRef:
      name: prod
    mode: Manage
    scalingGroup:
      desiredSize: 3
      instanceTypes:
      - ecs.g7.xlarge
      systemDiskCategory: cloud_essd
      systemDiskSize: 200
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
    - lastTransitionTime: "2027-03-01T09:00:23Z"
      message: 4 of 4 nodes are Ready
      observedGeneration: 2
      reason: NodesReady
      status: "True"
      type: NodesReady
    - lastTransitionTime: "2027-03-01T09:00:22Z"
      message: The cloud matches the spec
      observedGeneration: 2
      reason: InSync
      status: "True"
      type: Synced
    - lastTransitionTime: "2027-03-01T09:00:23Z"
      message: 4 of 4 nodes are Ready
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: Ready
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
    schedule:
      desiredSize: 4
      next:
        at: "2027-03-01T11:00:00Z"
        desiredSize: 3
        source: Spec
      source: Override
    servingNodes: 4
    state: active
    totalNodes: 4
    updated: "2027-03-01T17:00:22.5+08:00"
- apiVersion: ack.poolkeeper.dev/v1alpha1
  kind: NodeRoll
  metadata:
    annotations:
      ack.poolkeeper.dev/progress: '{"name":"once","startedAt":"2027-03-01T09:00:05Z","cutoff":{"newest":"2027-03-01T09:00:04Z","ids":["i-4b31d47a6e9382fbde1b","i-a21e3ef7d4bf0fd6d8d4"]},"poolSize":2,"batches":2,"replaced":2,"outcome":{"at":"2027-03-01T09:00:15.5Z","reason":"Completed","message":"2
        nodes replaced"}}'
    creationTimestamp: "2026-12-29T06:47:06Z"
    generation: 1
    name: once
    namespace: finished-roll-and-outdated-nodes
    resourceVersion: "424"
    uid: 0940ba8e-f5db-4e42-b69c-e58e3978c67a
  spec:
    batchMinHealthyPercentage: 50
    batchSizePercentage: 20
    drain: ACK
    drainTimeout: 30m
    gracePeriod: 15m
    nodePoolRef:
      name: web
    onFailure: Stop
    respectDoNotDisrupt: true
    respectPDB: true
    strategy: Surge
  status:
    batch: 2
    batches: 2
    blockedNodes: 0
    conditions:
    - lastTransitionTime: "2027-03-01T09:00:15Z"
      message: 2 nodes replaced
      observedGeneration: 1
      reason: Completed
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-03-01T09:00:15Z"
      message: 2 nodes replaced
      observedGeneration: 1
      reason: Completed
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2027-03-01T09:00:00Z"
      message: 2 nodes replaced
      observedGeneration: 1
      reason: Completed
      status: "False"
      type: Stalled
    finishedAt: "2027-03-01T09:00:15Z"
    observedGeneration: 1
    phase: Completed
    replacedNodes: 2
    startedAt: "2027-03-01T09:00:05Z"
    totalNodes: 2
