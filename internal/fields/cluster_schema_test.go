package fields

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/ackschema"
	"poolkeeper.dev/poolkeeper/test/sample"
)

func TestEveryClusterFieldHasARuleAndEveryRuleAField(t *testing.T) { checkRules(t, clusterTable) }

// clusterFiller leaves each optional value unset with the given chance.
func clusterFiller(seed int64, unset float64) *randfill.Filler {
	return randfill.NewWithSeed(seed).NilChance(unset).NumElements(1, 3).Funcs(
		func(text *string, c randfill.Continue) { *text = fmt.Sprintf("v%x", c.Uint32()) },
		func(number *int32, c randfill.Continue) { *number = 1 + c.Int31n(3000) },
		func(mask *intstr.IntOrString, c randfill.Continue) { *mask = intstr.FromInt32(24 + c.Int31n(5)) },
		func(share *apiextensionsv1.JSON, c randfill.Continue) {
			share.Raw = fmt.Appendf(nil, "0.%d", 1+c.Intn(9))
		},
		func(addon *v1alpha1.Addon, c randfill.Continue) {
			c.FillNoCustom(addon)
			addon.Config = &apiextensionsv1.JSON{Raw: []byte(`{"replicas":2}`)}
		},
	)
}

// randomCluster is of the dedicated type, which alone takes every section.
func randomCluster(seed int64, unset float64) ClusterWant {
	var want ClusterWant
	clusterFiller(seed, unset).Fill(&want.Settings)
	want.Settings.ClusterType = new(dedicatedType)
	if s := &want.Settings; s.VPCID == nil || s.VSwitchIDs == nil || seed%3 == 0 {
		s.VPCID, s.VSwitchIDs, s.ZoneIDs = nil, nil, []string{"zone-a"}
	} else {
		s.ZoneIDs = nil
	}
	want.Secrets = map[v1alpha1.SecretKeyReference]SecretValue{}
	for _, ref := range ClusterSecretRefs(want.Settings) {
		want.Secrets[ref] = SecretValue{Value: "Passw0rd!", Version: "1"}
	}
	return want
}

// clusterRequests builds every call that random settings lead to, against clusters of each kind.
func clusterRequests(t *testing.T, seed int64) []wire.Request {
	want := randomCluster(seed, 0)
	want.Settings.ClusterSpec = new("ack.pro.xlarge")
	if seed%2 == 0 {
		want.Settings.APIServerEIPID = nil
	}
	create, _, _ := CreateCluster(want, "cn-hangzhou", "prod", "1.34.1-aliyun.1")
	requests := []wire.Request{create, DeleteCluster(want.Settings, "c1")}
	for i, detail := range []string{"cluster_type: Kubernetes", "cluster_spec: ack.standard", "cluster_spec: ack.pro.small"} {
		found := clusterFound(t, detail)
		for _, addon := range want.Settings.Addons {
			if i > 0 {
				found.Extras.Addons[addon.Name] = wire.AddonInstance{Version: []string{1: *addon.Version, 2: "older"}[i]}
			}
		}
		changes := changesWhere(DiffCluster(want, found).Changes, func(c Change) bool { return c.Call != CreateOnly })
		for _, write := range ClusterWrites(want, found, changes) {
			requests = append(requests, write.Request)
		}
	}
	return requests
}

// unsentClusterKeys are the keys of each call that no spec leads to. All but those with a comment are deprecated.
var unsentClusterKeys = map[string]string{
	wire.ActionCreateCluster: `access_control_list auto_renew auto_renew_period charge_type cis_enabled cloud_monitor_flags cpu_policy
		custom_san disable_rollback enable_rrsa format_disk image_id image_type instances keep_instance_name key_pair
		load_balancer_spec logging_type login_password master_* nat_gateway node_name_mode node_port_range num_of_nodes os_type
		period period_unit platform rds_instances runtime.* security_hardening_os service_discovery_types soc_enabled taints*
		timeout_mins user_data worker_* zone_id ` +
		`nodepools*`, // pools are objects of their own
	wire.ActionModifyCluster: `access_control_list ingress_domain_rebinding ingress_loadbalancer_id instance_deletion_protection ` +
		`client_token`, // its replay rules are unknown, and every change is safe to repeat
	wire.ActionDeleteCluster:   `keep_slb`,
	wire.ActionMigrateCluster:  `oss_bucket_*`, // for dedicated clusters, which are never migrated
	wire.ActionTagCluster:      ``,
	wire.ActionSetEncryption:   ``,
	wire.ActionSetClusterLog:   `aliuid`, // the caller's own account
	wire.ActionSetAuditLog:     ``,
	wire.ActionInstallAddon:    ``,
	wire.ActionUpgradeAddon:    `[].version`, // the installed one, which ACK knows
	wire.ActionConfigureAddon:  ``,
	wire.ActionUninstallAddon:  ``,
	wire.ActionConfigureScaler: ``,
}

func TestTheClusterSpecReachesEveryWorkingKeyOfACKsSchema(t *testing.T) {
	checkKeysReached(t, clusterRequests, unsentClusterKeys)
}

func TestEveryFieldOfTheDetailCallShowsInSpecOrStatus(t *testing.T) {
	read := func(layers ...any) string {
		var detail wire.Cluster
		for _, layer := range layers {
			if err := json.Unmarshal([]byte(encode(layer)), &detail); err != nil {
				t.Fatal(err)
			}
		}
		// The planner puts these three in place.
		return encode([]any{clusterFromWire(detail), ClusterFacts(detail), detail.ClusterID, detail.State, detail.RegionID})
	}
	shape := ackschema.Operations()["DescribeClusterDetail"].Response
	for _, leaf := range shape.Leaves() {
		base := map[string]any{"cluster_type": dedicatedType, "rrsa_config": map[string]bool{"enabled": leaf != "rrsa_config.enabled"}}
		if leaf == "node_cidr_mask" {
			base["container_cidr"] = "10.0.0.0/16"
		}
		path := leaf
		if leaf == "master_url" || leaf == "meta_data" {
			path += ".json"
		}
		if read(base, onlyLeaf(shape, path)) == read(base, emptyEntry(leaf)) {
			t.Errorf("%s is in neither spec nor status", leaf)
		}
	}
}

func TestACreatedClusterReadsBackAsItWasDeclared(t *testing.T) {
	// The create call cannot carry these.
	later := []string{pathEIP, pathEvents, pathEndpoints + ".internalDNSConfig.enabled"}
	for seed := range sample.Seeds(int64(200)) {
		want := randomCluster(seed, 0.3)
		request, sent, _ := CreateCluster(want, "cn-hangzhou", "prod", "")
		var detail wire.Cluster
		if err := json.Unmarshal([]byte(strings.Replace(encode(request.Body), `"vpcid"`, `"vpc_id"`, 1)), &detail); err != nil {
			t.Fatal(err)
		}
		want.Applied = map[string]string{}
		for _, change := range sent {
			want.Applied[change.Path] = change.Digest
		}
		diff := DiffCluster(want, ClusterFound{Detail: detail})
		diff.Changes = changesWhere(diff.Changes, func(c Change) bool { return !withinAny(c.Path, later) })
		if verdict := verdictOf(diff); verdict != "" {
			t.Errorf("seed %d: %s", seed, verdict)
		}

		// A value that was lost on the way would be unknown to the diff, so look for each as well.
		found := clusterFromWire(detail)
		for _, f := range clusterTable.fields {
			if f.call == CreateOnly && !f.unreadable && f.path != "nodeCIDRMask" && !f.in(&want.Settings).IsZero() {
				if d := cmp.Diff(f.in(&want.Settings).Interface(), f.in(&found).Interface()); d != "" {
					t.Errorf("seed %d: %s: %s", seed, f.path, d)
				}
			}
		}
	}
}

func TestAnExportedClusterHasNoDifferenceAndNoEmptyValue(t *testing.T) {
	metas := []string{"", `{"Capabilities":{"Network":"terway-eniip","EncryptionKMSKeyId":"k"}}`, `{"Capabilities":{"DisableEncryption":true,"EncryptionKMSKeyId":"k"}}`}
	for seed := range sample.Seeds(int64(200)) {
		var detail wire.Cluster
		clusterFiller(seed, 0.3).Fill(&detail)
		detail.ClusterType = []string{managedType, dedicatedType}[seed%2]
		detail.MetaData, detail.NodeCIDRMask = metas[seed%3], "26"
		detail.Tags = append(detail.Tags, wire.Tag{Key: v1alpha1.OwnerTag, Value: "me"}, wire.Tag{Key: "ack.aliyun.com", Value: "c1"})
		exported := ExportCluster(detail)
		if verdict := verdictOf(DiffCluster(ClusterWant{Settings: exported}, ClusterFound{Detail: detail})); verdict != "" {
			t.Errorf("seed %d: %s", seed, verdict)
		}
		for _, empty := range []string{`""`, "[]", "{}", "false", "null"} {
			if text := encode(exported); strings.Contains(text, ":"+empty) {
				t.Errorf("seed %d: %s in %s", seed, empty, text)
			}
		}
	}
}

func TestAnExportLeavesOutWhatIsOffOrACKsOwn(t *testing.T) {
	found := clusterFound(t, `
tags: [{key: team, value: web}, {key: ack.aliyun.com, value: c1}, {key: ack.poolkeeper.dev/owner, value: me}]
maintenance_window: {enable: false, duration: 3h}
operation_policy: {cluster_auto_upgrade: {enabled: false, channel: stable}}
control_plane_config: {size: 3}
control_plane_endpoints_config: {internal_dns_config: {bind_vpcs: [vpc-own]}, load_balancers_config: [{endpoint_type: private, load_balancer_id: lb-1}]}
rrsa_config: {enabled: true, issuer: x}`)
	want := []string{"clusterSpec", "clusterType", "containerCIDR", "name", "nodeCIDRMask", "rrsaConfig", "tags", "vpcID", "vswitchIDs"}
	exported := ExportCluster(found.Detail)
	if d := cmp.Diff(want, slices.Sorted(maps.Keys(plain(exported).(map[string]any)))); d != "" || encode(exported.Tags) != `{"team":"web"}` {
		t.Errorf("%s\ntags: %v", d, exported.Tags)
	}
}

func FuzzAnyTextInsideAClusterExportsWithoutADifference(f *testing.F) {
	f.Add(`{"Capabilities":{"NodeCIDRMask":"300","EncryptionKMSKeyId":"k"},"ExtraCertSAN":["a","a"]}`, `{"api_server_endpoint":"a"}`)
	f.Add(`{"RRSAConfig":{"enabled":true},"Capabilities":null}`, "[")
	f.Fuzz(func(t *testing.T, meta, urls string) {
		found := ClusterFound{Detail: wire.Cluster{ClusterType: managedType, ContainerCIDR: "10.0.0.0/16", MetaData: meta, MasterURL: urls}}
		if verdict := verdictOf(DiffCluster(ClusterWant{Settings: ExportCluster(found.Detail)}, found)); verdict != "" {
			t.Error(verdict)
		}
	})
}
