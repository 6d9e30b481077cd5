package operator

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/test/rig"
	"poolkeeper.dev/poolkeeper/test/sample"
)

var clusterSeeds = flag.Uint64("seeds", 4, "random specs for each property")

// clusterChoices are what random specs draw from. Only lists and maps can be left out, since a
// dropped scalar keeps its value by design.
var clusterChoices = []struct {
	paths    string
	overlays []string
}{
	{"cluster_spec", []string{`clusterSpec: ack.pro.small`, `clusterSpec: ack.pro.2xlarge`}},
	{"tags.a tags.b", []string{``, `tags: {}`, `tags: {a: "1"}`, `tags: {a: "2", b: "3"}`}},
	{"timezone resource_group_id", []string{`{timezone: UTC, resourceGroupID: rg-1}`, `{timezone: Asia/Tokyo, resourceGroupID: rg-2}`}},
	{"deletion_protection", []string{`deletionProtection: true`, `deletionProtection: false`}},
	{"vswitch_ids security_group_id", []string{`securityGroupID: sg-1`, `{vswitchIDs: [vsw-a, vsw-c], securityGroupID: sg-2}`}},
	{"extra_sans", []string{``, `extraSANs: [a, b]`, `extraSANs: [a, c]`}},
	{"rrsa_config.enabled", []string{`rrsaConfig: {enabled: true}`, `rrsaConfig: {enabled: false}`}},
	{"meta.Capabilities.PublicSLB", []string{`endpointPublicAccess: true`, `endpointPublicAccess: false`}},
	{"meta.Capabilities.DisableEncryption", []string{`disableEncryption: true`, `encryptionProviderKey: k1`, `encryptionProviderKey: k2`}},
	{"control_plane_endpoints_config", []string{
		`controlPlaneEndpointsConfig: {internalDNSConfig: {enabled: false}}`, `controlPlaneEndpointsConfig: {internalDNSConfig: {enabled: true, bindVPCs: [vpc-2]}}`}},
	{"maintenance_window.enable operation_policy.cluster_auto_upgrade.enabled", []string{
		`{maintenanceWindow: {enable: false}, operationPolicy: {clusterAutoUpgrade: {enabled: false}}}`,
		`{maintenanceWindow: {enable: true, duration: 4h}, operationPolicy: {clusterAutoUpgrade: {enabled: true, channel: patch}}}`}},
	{"logs.components", []string{``, `controlPlaneLogComponents: [kcm]`, `controlPlaneLogComponents: [apiserver, scheduler]`}},
	{"logs.audit_enabled", []string{`auditLogConfig: {enabled: true}`, `auditLogConfig: {enabled: false}`}},
	{"addons.a.version addons.a.config.size addons.b.version", []string{``, `addons: [{name: a, config: {size: 1}}]`, `addons: [{name: a, config: {size: 2}}, {name: b}]`}},
	{"addons.goatscaler.config", []string{`autoscaler: {scanInterval: 15s, scaleDownEnabled: true}`, `autoscaler: {scanInterval: 30s, scaleDownEnabled: false}`}},
}

// forEachSeed runs a property on an ACK that lets every choice be undone, with its other switches alternating.
func forEachSeed(t *testing.T, property func(t *testing.T, r *rig.Rig, randomSpec func() []string)) {
	t.Parallel()
	for seed := range sample.Seeds(*clusterSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			switches := acksim.Switches{RRSACanBeDisabled: true, ProTierCanBeLowered: true}
			if seed%2 == 1 {
				switches = acksim.AllFlipped()
			}
			random := rand.New(rand.NewPCG(seed, 0))
			property(t, clusterRig(t, switches), func() (overlays []string) {
				for _, choice := range clusterChoices {
					overlays = append(overlays, choice.overlays[random.IntN(len(choice.overlays))])
				}
				return overlays
			})
		})
	}
}

func TestAClusterEditedFromAToBEqualsOneCreatedAsB(t *testing.T) {
	forEachSeed(t, func(t *testing.T, r *rig.Rig, randomSpec func() []string) {
		a, b := randomSpec(), randomSpec()
		settleCluster(r, a...)
		r.Apply(rig.ClusterYAML("prod", b...), rig.ClusterYAML("fresh", b...))
		r.AwaitReady()
		r.AssertAtRest()
		for _, choice := range clusterChoices {
			for path := range strings.FieldsSeq(choice.paths) {
				if edited, fresh := cloudValue(r, "prod", path), cloudValue(r, "fresh", path); edited != fresh && edited+fresh != "[]null" {
					t.Errorf("%s is %s after the edit, and %s when created so", path, edited, fresh)
				}
			}
		}
	})
}

func TestACreatedClusterMatchesItsSpecAndItsExportForObjectsWithNoMemoryOfIt(t *testing.T) {
	forEachSeed(t, func(_ *testing.T, r *rig.Rig, randomSpec func() []string) {
		spec := randomSpec()
		settleCluster(r, spec...)
		cloud := cloudCluster(r, "prod")
		var detail wire.Cluster
		r.Must(json.Unmarshal(cloud.Describe, &detail))
		exported, err := json.Marshal(fields.ExportCluster(detail))
		r.Must(err)

		r.Apply(rig.ClusterYAML("declared", append(spec, "{mode: Observe, clusterID: "+cloud.ID+"}")...),
			rig.AdoptedClusterYAML("exported", cloud.ID, string(exported), "mode: Observe"))
		r.AwaitReady()
		r.Must(r.Has(v1alpha1.ConditionSynced))
	})
}
