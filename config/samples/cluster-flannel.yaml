# A Pro cluster in an existing VPC. containerCIDR selects Flannel as the network plugin.
apiVersion: ack.poolkeeper.dev/v1alpha1
kind: ManagedCluster
metadata:
  name: prod
spec:
  regionID: cn-hangzhou
  credentials:
    secretRef:
      name: alibaba
  clusterSpec: ack.pro.small
  kubernetesVersion: "1.34"
  vpcID: vpc-example
  vswitchIDs: [vsw-a, vsw-b]
  containerCIDR: 10.64.0.0/16
  serviceCIDR: 172.21.0.0/20
