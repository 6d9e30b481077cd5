# A Pro cluster whose pods take VPC addresses (Terway), with logs, add-ons and a published kubeconfig.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: ManagedCluster
metadata:
  name: shop
spec:
  regionID: cn-hangzhou
  credentials:
    secretRef:
      name: alibaba
  clusterSpec: ack.pro.small
  kubernetesVersion: "1.34"
  deletionProtection: true
  tags:
    team: shop

  vpcID: vpc-example
  vswitchIDs: [vsw-a, vsw-b]
  podVSwitchIDs: [vsw-pods-a, vsw-pods-b]
  serviceCIDR: 172.22.0.0/20
  snatEntry: true
  endpointPublicAccess: false
  rrsaConfig:
    enabled: true

  maintenanceWindow:
    enable: true
    maintenanceTime: "19:00:00Z"
    duration: 3h
    weeklyPeriod: Tuesday,Thursday
  operationPolicy:
    clusterAutoUpgrade:
      enabled: true
      channel: patch
  controlPlaneLogComponents: [apiserver, kcm, scheduler]
  controlPlaneLogTTL: 30
  auditLogConfig:
    enabled: true

  addons:
    - name: terway-eniip
      config:
        NetworkPolicy: "true"
    - name: ack-node-problem-detector
  autoscaler:
    utilizationThreshold: 0.6

  # Publishes the Secret shop-kubeconfig.
  kubeconfig: {}
