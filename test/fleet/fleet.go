// Package fleet makes realistic clusters and pools in the simulator, and the objects that observe them.
package fleet

import (
	"encoding/base64"
	"fmt"

	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
)

// Merge patches for the objects, and for what they observe.
const (
	Manage             = `{"spec": {"mode": "Manage"}}`
	ConsolePoolEdit    = `{"scaling_group": {"system_disk_size": 200}}`
	ConsoleClusterEdit = `{"deletion_protection": false}`
)

// Relabel is a merge patch that manages a pool and changes one of its node labels.
func Relabel(value string) string {
	return fmt.Sprintf(`{"spec": {"mode": "Manage", "kubernetesConfig": {"labels": {"example.com/release": %q}}}}`, value)
}

const clusterBody = `{"name": %q, "kubernetes_version": "1.34", "deletion_protection": true, "vpcid": "vpc-fleet", "vswitch_ids": ["vsw-a", "vsw-b"],
	"container_cidr": "10.64.0.0/16", "service_cidr": "172.21.0.0/20", "tags": [{"key": "env", "value": "production"}],
	"addons": [{"name": "ack-node-problem-detector"}], "controlplane_log_components": ["apiserver", "kcm"], "controlplane_log_ttl": "30"}`

const clusterManifest = `
metadata: {name: %s}
spec:
  mode: Observe
  clusterID: %s
  regionID: cn-hangzhou
  credentials: {secretRef: {name: alibaba}}
  clusterSpec: ack.pro.small
  kubernetesVersion: "1.34"
  deletionProtection: true
  vpcID: vpc-fleet
  vswitchIDs: [vsw-a, vsw-b]
  containerCIDR: 10.64.0.0/16
  serviceCIDR: 172.21.0.0/20
  tags: {env: production}
  addons: [{name: ack-node-problem-detector}]
  controlPlaneLogComponents: [apiserver, kcm]
  controlPlaneLogTTL: 30
`

// Cluster seeds a cluster in an account, and returns an object without a namespace that matches it.
func Cluster(sim *acksim.Sim, account, name string) (*v1alpha1.ManagedCluster, error) {
	id, err := sim.SeedCluster(acksim.ClusterSeed{Account: account, Body: fmt.Sprintf(clusterBody, name)})
	if err != nil {
		return nil, err
	}
	cluster := &v1alpha1.ManagedCluster{}
	return cluster, yaml.UnmarshalStrict(fmt.Appendf(nil, clusterManifest, name, id), cluster)
}

const userData = `#!/bin/bash
set -euo pipefail
sysctl -w net.core.somaxconn=32768 net.ipv4.tcp_max_syn_backlog=8192 vm.max_map_count=262144
mkdir -p /etc/node-agent /var/log/node-agent
printf 'pool: %s\nendpoint: https://metrics.example.com/v1/push\ninterval: 30s\n' > /etc/node-agent/config.yaml
systemctl enable --now node-agent
`

const poolBody = `{"nodepool_info": {"name": %[1]q}, "auto_scaling": %[3]s,
	"scaling_group": {%[4]s "instance_types": ["ecs.g7.xlarge", "ecs.g7a.xlarge", "ecs.g6.xlarge"], "vswitch_ids": ["vsw-a", "vsw-b"],
		"multi_az_policy": "BALANCE", "instance_charge_type": "PostPaid", "image_type": "AliyunLinux3", "key_pair": "platform",
		"system_disk_category": "cloud_essd", "system_disk_size": 120, "system_disk_performance_level": "PL1",
		"data_disks": [{"category": "cloud_essd", "size": 200, "encrypted": "true"}],
		"tags": [{"key": "cost-center", "value": "4100"}, {"key": "env", "value": "production"}, {"key": "team", "value": %[1]q}]},
	"kubernetes_config": {"runtime": "containerd", "cms_enabled": true, "user_data": %[2]q,
		"labels": [{"key": "example.com/release", "value": "first"}, {"key": "example.com/team", "value": %[1]q}, {"key": "tier", "value": "backend"}],
		"taints": [{"key": "dedicated", "value": %[1]q, "effect": "NoSchedule"}]},
	"node_config": {"kubelet_configuration": {"maxPods": 64, "kubeReserved": {"cpu": "200m", "memory": "1Gi"}}}}`

const poolManifest = `
metadata: {name: %[1]s, labels: {app.kubernetes.io/part-of: fleet, example.com/team: %[1]s}}
spec:
  mode: Observe
  clusterRef: {name: %[3]s}
  nodePoolID: %[4]s
  scalingGroup:
    instanceTypes: [ecs.g7.xlarge, ecs.g7a.xlarge, ecs.g6.xlarge]
    vswitchIDs: [vsw-a, vsw-b]
    multiAZPolicy: BALANCE
    instanceChargeType: PostPaid
    imageType: AliyunLinux3
    keyPair: platform
    systemDiskCategory: cloud_essd
    systemDiskSize: 120
    systemDiskPerformanceLevel: PL1
    dataDisks: [{category: cloud_essd, size: 200, encrypted: true}]
    tags: {cost-center: "4100", env: production, team: %[1]s}
  kubernetesConfig:
    runtime: containerd
    cmsEnabled: true
    userData: %[2]q
    labels: {example.com/release: first, example.com/team: %[1]s, tier: backend}
    taints: [{key: dedicated, value: %[1]s, effect: NoSchedule}]
  nodeConfig:
    kubeletConfiguration: {maxPods: 64, kubeReserved: {cpu: 200m, memory: 1Gi}}
`

// Pool seeds a cluster's nth pool with three nodes, and returns an object that matches it. Every other one is autoscaled.
func Pool(sim *acksim.Sim, cluster *v1alpha1.ManagedCluster, n int) (*v1alpha1.NodePool, error) {
	name := fmt.Sprintf("%s-pool-%d", cluster.Name, n)
	script, autoscaled := fmt.Sprintf(userData, name), n%2 == 1
	scaling, size := `{"enable": false}`, `"desired_size": 3,`
	if autoscaled {
		scaling, size = `{"enable": true, "min_instances": 3, "max_instances": 20}`, ""
	}
	body := fmt.Sprintf(poolBody, name, base64.StdEncoding.EncodeToString([]byte(script)), scaling, size)
	id, err := sim.SeedPool(acksim.PoolSeed{ClusterID: cluster.Spec.ClusterID, Body: body})
	if err != nil {
		return nil, err
	}
	pool := &v1alpha1.NodePool{}
	pool.Namespace = cluster.Namespace
	if autoscaled {
		pool.Spec.AutoScaling.Enable, pool.Spec.AutoScaling.MinInstances, pool.Spec.AutoScaling.MaxInstances = new(true), new(int32(3)), new(int32(20))
	} else {
		pool.Spec.ScalingGroup.DesiredSize = new(int32(3))
	}
	return pool, yaml.UnmarshalStrict(fmt.Appendf(nil, poolManifest, name, script, cluster.Name, id), pool)
}
