# A test cluster that is off at weekends and is not disturbed during a sales festival.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: ManagedCluster
metadata:
  name: staging
spec:
  regionID: cn-hangzhou
  credentials:
    secretRef: {name: alibaba}
  clusterSpec: ack.pro.small
  vpcID: vpc-example
  vswitchIDs: [vsw-a, vsw-b]
  containerCIDR: 10.64.0.0/16
  serviceCIDR: 172.21.0.0/20
  schedule:
    timeZone: Asia/Shanghai
    shutdownHours: ["Fri:20:00-Mon:07:30"]
    disruptionWindows: ["Thu:02:00-Thu:06:00"]
    freezes:
      - {name: double-eleven, start: "2027-11-01", end: "2027-11-12"}
---
# Adds a peak and a weekly image update to the cluster's schedule.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: NodePool
metadata:
  name: staging-web
spec:
  clusterRef: {name: staging}
  scalingGroup:
    desiredSize: 3
    instanceTypes: [ecs.g7.xlarge]
    vswitchIDs: [vsw-a, vsw-b]
    systemDiskCategory: cloud_essd
    systemDiskSize: 120
  schedule:
    timeZone: Asia/Shanghai
    sizes:
      - windows: ["Tue:09:00-Tue:18:00", "Wed:09:00-Wed:18:00"]
        desiredSize: 8
    tasks:
      - {name: patch, cron: "0 2 * * Thu", action: UpdateImage, roll: true}
---
# Stays up at weekends.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: NodePool
metadata:
  name: staging-system
spec:
  clusterRef: {name: staging}
  scalingGroup:
    desiredSize: 2
    instanceTypes: [ecs.g7.xlarge]
    vswitchIDs: [vsw-a, vsw-b]
    systemDiskCategory: cloud_essd
    systemDiskSize: 120
  schedule:
    shutdownHours: []
