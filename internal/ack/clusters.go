package ack

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"time"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// The lifetimes that ACK gives a temporary kubeconfig.
const (
	minKubeconfigLifetime = 15 * time.Minute
	maxKubeconfigLifetime = 72 * time.Hour
)

// Cluster reads one cluster in full.
func (c *Client) Cluster(ctx context.Context, id string) (wire.Cluster, error) {
	return read(ctx, c, get("DescribeClusterDetail", nil, "clusters", id), wire.Cluster{},
		func(cluster *wire.Cluster) bool { return cluster.ClusterID == id })
}

// Clusters lists the region's clusters, with fewer fields than Cluster gives.
func (c *Client) Clusters(ctx context.Context) ([]wire.Cluster, error) {
	const action = "DescribeClustersForRegion"
	type reply struct {
		Clusters *[]wire.Cluster `json:"clusters"`
		Page     pageInfo        `json:"page_info"`
	}
	id := func(cluster *wire.Cluster) string { return cluster.ClusterID }
	return readPages(action, id, func(number int) (found page[wire.Cluster], err error) {
		query := url.Values{"page_number": {strconv.Itoa(number)}, "page_size": {"50"}}
		_, err = read(ctx, c, get(action, query, "regions", c.key.region, "clusters"), reply{Clusters: new([]wire.Cluster)}, func(r *reply) (ok bool) {
			found, ok = newPage(r.Clusters, r.Page)
			return ok && identified(r.Clusters, id)
		})
		return found, err
	})
}

// Task reads the state of a write that ACK carries out in the background.
func (c *Client) Task(ctx context.Context, id string) (wire.Task, error) {
	task, err := read(ctx, c, get("DescribeTaskInfo", nil, "tasks", id), wire.Task{},
		func(task *wire.Task) bool { return task.TaskID != "" })
	task.Error.Code, task.Error.Message = scrub(task.Error.Code, nil), scrub(task.Error.Message, nil)
	return task, err
}

// Versions lists Kubernetes versions, in no particular order.
func (c *Client) Versions(ctx context.Context, want wire.VersionQuery) ([]wire.VersionMetadata, error) {
	query := url.Values{"Region": {c.key.region}, "ClusterType": {cmp.Or(want.ClusterType, "ManagedKubernetes")}}
	if want.Profile != "" {
		query.Set("Profile", want.Profile)
	}
	if want.Version != "" {
		query.Set("KubernetesVersion", want.Version)
		query.Set("QueryUpgradableVersion", "true")
	}
	return read(ctx, c, get("DescribeKubernetesVersionMetadata", query, "api", "v1", "metadata", "versions"), nil,
		func(versions *[]wire.VersionMetadata) bool {
			return identified(versions, func(version *wire.VersionMetadata) string { return version.Version })
		})
}

// Addons lists a cluster's installed add-ons, without their configs.
func (c *Client) Addons(ctx context.Context, clusterID string) ([]wire.AddonInstance, error) {
	type reply struct {
		Addons *[]wire.AddonInstance `json:"addons"`
	}
	found, err := read(ctx, c, get("ListClusterAddonInstances", nil, "clusters", clusterID, "addon_instances"),
		reply{new([]wire.AddonInstance)}, func(r *reply) bool {
			return identified(r.Addons, func(addon *wire.AddonInstance) string { return addon.Name })
		})
	addons, _ := items(found.Addons)
	return addons, err
}

// Addon reads one installed add-on with its config.
func (c *Client) Addon(ctx context.Context, clusterID, name string) (wire.AddonInstance, error) {
	return read(ctx, c, get("GetClusterAddonInstance", nil, "clusters", clusterID, "addon_instances", name), wire.AddonInstance{},
		func(addon *wire.AddonInstance) bool { return addon.Name != "" })
}

// ControlPlaneLog reads which control plane logs are collected.
func (c *Client) ControlPlaneLog(ctx context.Context, clusterID string) (wire.ControlPlaneLog, error) {
	return readObject[wire.ControlPlaneLog](ctx, c, get("CheckControlPlaneLogEnable", nil, "clusters", clusterID, "controlplanelog"),
		"components", "log_project", "log_ttl", "aliuid")
}

// Audit reads a cluster's audit log setting.
func (c *Client) Audit(ctx context.Context, clusterID string) (wire.AuditProject, error) {
	return readObject[wire.AuditProject](ctx, c, get("GetClusterAuditProject", nil, "clusters", clusterID, "audit"),
		"audit_enabled", "sls_project_name")
}

// Kubeconfig issues a temporary kubeconfig for the cluster's private or public address.
// The lifetime is brought within ACK's 15 minutes to 3 days; the reply has the real expiry.
func (c *Client) Kubeconfig(ctx context.Context, clusterID string, private bool, lifetime time.Duration) (wire.Kubeconfig, error) {
	minutes := min(max(lifetime, minKubeconfigLifetime), maxKubeconfigLifetime) / time.Minute
	query := url.Values{"PrivateIpAddress": {strconv.FormatBool(private)}, "TemporaryDurationMinutes": {strconv.Itoa(int(minutes))}}
	return read(ctx, c, get("DescribeClusterUserKubeconfig", query, "k8s", clusterID, "user_config"), wire.Kubeconfig{},
		func(kubeconfig *wire.Kubeconfig) bool { return kubeconfig.Config != "" })
}
