// Package doctor checks, with reads alone, what an account needs before the operator manages it.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/gather"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts. A warning concerns only some features.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Failed  Verdict = "failed"
)

// Finding is the result of one check.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Check   string  `json:"check"`
	Detail  string  `json:"detail,omitempty"`
	Fix     string  `json:"fix,omitempty"`
}

// serviceRoles pairs each role with what needs it; "" stands for everything.
var serviceRoles = []struct{ name, neededBy string }{
	{"AliyunCSDefaultRole", ""},
	{"AliyunCSManagedKubernetesRole", ""},
	{"AliyunOOSLifecycleHook4CSRole", "pools with a desiredSize"},
	{"AliyunCSManagedAutoScalerRole", "autoscaled pools"},
	{"AliyunCSManagedNlcRole", "managed pools"},
	{"AliyunCSKubernetesAuditRole", "audit logs"},
	{"AliyunCSManagedSecurityRole", "KMS encryption"},
}

// Credentials judges the outcome of listing the region's clusters, which is the first call.
func Credentials(err error) Finding {
	if err == nil {
		return Finding{Verdict: OK, Check: "credentials"}
	}
	return Finding{Failed, "credentials", err.Error(), "Set ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET to a valid key " +
		"that has the RAM policy of docs/credentials.md, and check --region"}
}

// read judges one call.
func read(check, permission string, err error, otherwise Verdict) Finding {
	failure := wire.AsError(err)
	switch {
	case failure == nil:
		return Finding{Verdict: OK, Check: check}
	case failure.Class == wire.Denied:
		return Finding{otherwise, check, err.Error(), "Allow " + permission + " in the identity's RAM policy"}
	}
	return Finding{otherwise, check, err.Error(), "Try again, and check the network and --ack-endpoint"}
}

// Account checks what does not depend on a cluster, and returns the quotas for those that do.
func Account(ctx context.Context, client *ack.Client, clusters []wire.Cluster) ([]Finding, wire.Quota) {
	_, err := client.Versions(ctx, fields.ClusterVersionQuery(v1alpha1.ClusterSettings{}, nil))
	findings := []Finding{read("read Kubernetes versions", "cs:DescribeKubernetesVersionMetadata", err, Failed)}
	_, err = client.InstanceTypes(ctx, []string{"ecs.g7.xlarge"})
	findings = append(findings, read("read instance types, for limits, disk sizes and headroom", "ecs:DescribeInstanceTypes", err, Warning))
	findings = append(findings, roles(ctx, client)...)

	quota, err := client.Quota(ctx)
	if err != nil {
		return append(findings, read("read quotas", "cs:DescribeUserQuota", err, Warning)), quota
	}
	live := slices.DeleteFunc(slices.Clone(clusters), func(c wire.Cluster) bool { return plan.ClusterGone(c.State) })
	return append(findings, usage("cluster quota, counting this region", int64(len(live)), quota.Clusters)), quota
}

func roles(ctx context.Context, client *ack.Client) []Finding {
	var names []string
	for _, role := range serviceRoles {
		names = append(names, role.name)
	}
	found, err := client.ServiceRoles(ctx, names)
	if err != nil {
		return []Finding{read("read service roles", "cs:CheckServiceRole", err, Warning)}
	}
	var findings []Finding
	for _, role := range serviceRoles {
		finding := Finding{Verdict: OK, Check: "service role " + role.name}
		if !slices.ContainsFunc(found, func(r wire.ServiceRole) bool { return r.Name == role.name && r.Granted }) {
			finding.Verdict, finding.Detail, finding.Fix = Failed, "not granted", "Have an account administrator grant it in the RAM console"
			if role.neededBy != "" {
				finding.Verdict, finding.Detail = Warning, "not granted; needed for "+role.neededBy
			}
		}
		findings = append(findings, finding)
	}
	return findings
}

// usage warns when less than a fifth is left, which is what a roll's surge takes by default.
func usage(check string, used, limit int64) Finding {
	finding := Finding{Verdict: OK, Check: check, Detail: fmt.Sprintf("%d of %d", used, limit)}
	switch {
	case limit == 0:
		finding.Detail = fmt.Sprintf("%d; ACK reports no limit", used)
	case used*5 > limit*4:
		finding.Verdict, finding.Fix = Warning, "Ask for more in Quota Center before adding to it"
	}
	return finding
}

// Cluster checks one cluster. Workloads may be nil, to leave its own API server alone.
func Cluster(ctx context.Context, client *ack.Client, workloads *workload.Clients, listed wire.Cluster, quota wire.Quota) []Finding {
	name, id := ptr.Deref(listed.Name, listed.ClusterID)+": ", listed.ClusterID
	detail, err := client.Cluster(ctx, id)
	findings := []Finding{read(name+"read the cluster", "cs:DescribeClusterDetail", err, Failed)}
	if err != nil {
		return findings
	}
	if !plan.InService(detail.State) {
		return append(findings, Finding{Warning, name + "state", detail.State, "Run this again once the cluster is running"})
	}
	pools, err := client.Pools(ctx, id)
	findings = append(findings, read(name+"list its pools", "cs:DescribeClusterNodePools", err, Failed))
	if len(pools) > 0 {
		ref := wire.PoolRef{ClusterID: id, NodePoolID: pools[0].Info.NodePoolID}
		_, err = client.Pool(ctx, ref)
		findings = append(findings, read(name+"read a pool", "cs:DescribeClusterNodePoolDetail", err, Failed))
		_, err = client.Nodes(ctx, ref)
		findings = append(findings, read(name+"list its nodes", "cs:DescribeClusterNodes", err, Failed))
	}
	findings = append(findings,
		usage(name+"pool quota", int64(len(pools)), quota.PoolsPerCluster),
		usage(name+"node quota", int64(ptr.Deref(detail.Size, 0)), quota.NodesPerCluster))
	if workloads == nil {
		return findings
	}
	return append(findings, inside(ctx, client, workloads, detail, name)...)
}

func inside(ctx context.Context, client *ack.Client, workloads *workload.Clients, cluster wire.Cluster, name string) []Finding {
	api, err := gather.Connect(ctx, workloads, client, cluster)
	findings := []Finding{read(name+"get a kubeconfig, for rolls and headroom", "cs:DescribeClusterUserKubeconfig", err, Warning)}
	if err != nil {
		return findings
	}
	for _, c := range []struct {
		check, otherwise string
		may              func(context.Context) error
	}{
		{"drain nodes", "Do that, or give rolls drain: ACK", api.MayDrain},
		{"check volumes in a drain", "Do that, or drains go on without knowing the zones of volumes and when they have detached", api.MayCheckVolumes},
		{"keep headroom", "Do that before you set headroom", api.MayKeepPlaceholders},
	} {
		finding := Finding{Verdict: OK, Check: name + c.check}
		if err := c.may(ctx); err != nil {
			finding.Verdict, finding.Detail, finding.Fix = Warning, err.Error(), c.otherwise
		}
		findings = append(findings, finding)
	}
	return findings
}
