---
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: ManagedCluster
metadata:
  name: prod-eu
spec:
  clusterDomain: cluster.local
  clusterID: ce5d0372a018d1b8d07bab18fd958a989
  clusterSpec: ack.pro.small
  clusterType: ManagedKubernetes
  containerCIDR: 10.64.0.0/16
  credentials:
    secretRef:
      name: alibaba
  deletionProtection: true
  ipStack: ipv4
  kubernetesVersion: 1.35.1-aliyun.1
  mode: Observe
  name: Prod_EU
  nodeCIDRMask: 26
  profile: Default
  proxyMode: ipvs
  regionID: cn-hangzhou
  resourceGroupID: rg-default1000000000000001
  securityGroupID: sg-6f48e773dfa862959f77
  serviceCIDR: 172.19.0.0/20
  tags:
    env: prod
  timezone: Asia/Shanghai
  vpcID: vpc-seeded
  vswitchIDs:
  - vsw-a
  - vsw-b
---
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: NodePool
metadata:
  name: prod-eu-spot-jobs
spec:
  autoScaling:
    enable: true
    maxInstances: 9
    minInstances: 1
    type: cpu
  clusterRef:
    name: prod-eu
  kubernetesConfig:
    cpuPolicy: none
    nodeNameMode: nodeip
    runtime: containerd
  mode: Observe
  name: Spot_Jobs
  nodePoolID: np9c03f9e397e1a6611aa218b951b2fc61
  resourceGroupID: rg-default1000000000000001
  scalingGroup:
    imageID: m-mine
    imageType: Custom
    instanceChargeType: PostPaid
    instanceMetadataOptions:
      httpTokens: optional
    instanceTypes:
    - ecs.g7.xlarge
    multiAZPolicy: PRIORITY
    scalingPolicy: release
    securityGroupIDs:
    - sg-6f48e773dfa862959f77
    spotStrategy: SpotAsPriceGo
    systemDiskCategory: cloud_efficiency
    systemDiskSize: 40
    vswitchIDs:
    - vsw-a
    - vsw-b
  type: ess
---
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: NodePool
metadata:
  name: prod-eu-default
spec:
  clusterRef:
    name: prod-eu
  kubernetesConfig:
    cpuPolicy: none
    labels:
      tier: web
    nodeNameMode: nodeip
    runtime: containerd
  mode: Observe
  name: default
  nodePoolID: np6882272714efc10f508ee20fc000d756
  resourceGroupID: rg-default1000000000000001
  scalingGroup:
    desiredSize: 2
    imageType: AliyunLinux3ContainerOptimized
    instanceChargeType: PostPaid
    instanceMetadataOptions:
      httpTokens: optional
    instanceTypes:
    - ecs.g7.xlarge
    multiAZPolicy: PRIORITY
    scalingPolicy: release
    securityGroupIDs:
    - sg-6f48e773dfa862959f77
    spotStrategy: NoSpot
    systemDiskCategory: cloud_efficiency
    systemDiskSize: 40
    vswitchIDs:
    - vsw-a
    - vsw-b
  type: ess
---
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: ManagedCluster
metadata:
  name: staging
spec:
  clusterDomain: cluster.local
  clusterID: cea335acc5c7789651b29d8064b9fde68
  clusterSpec: ack.pro.small
  clusterType: ManagedKubernetes
  credentials:
    secretRef:
      name: alibaba
  ipStack: ipv4
  kubernetesVersion: 1.33.3-aliyun.1
  mode: Observe
  name: staging
  profile: Default
  proxyMode: ipvs
  regionID: cn-hangzhou
  resourceGroupID: rg-default1000000000000001
  securityGroupID: sg-348b6a8101d0bbac4d58
  serviceCIDR: 172.19.0.0/20
  timezone: Asia/Shanghai
  vpcID: vpc-seeded
  vswitchIDs:
  - vsw-a
  - vsw-b
warning: left out the user data of prod-eu-default, which stays as it is; --include-user-data prints it
