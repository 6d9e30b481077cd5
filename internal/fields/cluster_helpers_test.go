package fields

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// proCluster is a detail reply for a Flannel cluster on which nothing optional is set.
const proCluster = `
cluster_id: c1
cluster_type: ManagedKubernetes
cluster_spec: ack.pro.small
name: prod
vpc_id: vpc-own
vswitch_ids: [vsw-a, vsw-b]
container_cidr: 10.64.0.0/16
node_cidr_mask: "26"
master_url: '{"intranet_api_server_endpoint":"https://10.0.0.1:6443"}'
meta_data: '{"Capabilities":{"Network":"Flannel"}}'
`

func clusterWant(t testing.TB, settings string) ClusterWant {
	t.Helper()
	var want ClusterWant
	if err := yaml.UnmarshalStrict([]byte(settings), &want.Settings); err != nil {
		t.Fatal(err)
	}
	return want
}

// clusterFound lays the YAML over proCluster. All extras were read, and the key "extras" sets them.
func clusterFound(t testing.TB, detail string) ClusterFound {
	t.Helper()
	var found struct {
		wire.Cluster
		Extras ClusterExtras
	}
	found.Extras = ClusterExtras{Addons: map[string]wire.AddonInstance{}, ControlPlaneLog: &wire.ControlPlaneLog{}, Audit: &wire.AuditProject{}}
	for _, layer := range []string{proCluster, detail} {
		text, err := yaml.YAMLToJSON([]byte(layer))
		if err == nil {
			err = json.Unmarshal(text, &found)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return ClusterFound{Detail: found.Cluster, Extras: found.Extras}
}

// clusterCalls gives the action and body of each write that closes the difference.
func clusterCalls(want ClusterWant, found ClusterFound) []string {
	changes := changesWhere(DiffCluster(want, found).Changes, func(c Change) bool { return c.Call != CreateOnly })
	return convertEach(ClusterWrites(want, found, changes), func(w Write) string {
		return w.Request.Action + " " + encode(plain(w.Request.Body))
	})
}

// verdictOf lists the paths of a diff: problems marked with !, and changes that ACK cannot make with ~.
func verdictOf(diff Diff) string {
	var words []string
	for _, change := range diff.Changes {
		words = append(words, map[bool]string{true: "~"}[change.Call == CreateOnly]+change.Path)
	}
	for _, problem := range diff.Problems {
		words = append(words, "!"+problem.Path)
	}
	return strings.Join(words, " ")
}
