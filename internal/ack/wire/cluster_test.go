package wire

import (
	"encoding/json"
	"testing"
)

func TestAClusterDecodesDespiteNullsAndUnknownKeys(t *testing.T) {
	const reply = `{"cluster_id":"c1","-":"x","tags":null,"parameters":null,"size":null,"rrsa_config":null,"vswitch_ids":null,
		"master_url":"{\"api_server_endpoint\":\"\",\"dashboard_endpoint\":7,\"intranet_api_server_endpoint\":\"https://10.0.0.1:6443\"}",
		"meta_data":"{\"ExtraCertSAN\":\"odd\",\"Capabilities\":{\"NodeCIDRMask\":26,\"Network\":\"Flannel\"},\"Addons\":[{}]}"}`
	var cluster Cluster
	if err := json.Unmarshal([]byte(reply), &cluster); err != nil {
		t.Fatal(err)
	}
	if public, private := cluster.Endpoints(); public != "" || private != "https://10.0.0.1:6443" {
		t.Errorf("endpoints = %q, %q", public, private)
	}
	if got := cluster.Meta().Capabilities; got == nil || got.Network != "Flannel" {
		t.Errorf("keys of another type cost the network plugin: %+v", got)
	}
}

func FuzzTextInsideAClusterIsReadOnlyIfItIsJSON(f *testing.F) {
	f.Add(`{"api_server_endpoint":"https://a","intranet_api_server_endpoint":"https://b"}`)
	f.Add(`{"Capabilities":{"DisableEncryption":"no"},"RRSAConfig":[]}`)
	f.Add(`{"api_server_endpoint":"https://a",`)
	f.Add("")
	f.Fuzz(func(t *testing.T, text string) {
		cluster := Cluster{MasterURL: text, MetaData: text}
		public, private := cluster.Endpoints()
		if meta := cluster.Meta(); !json.Valid([]byte(text)) && (public != "" || private != "" || meta.Capabilities != nil) {
			t.Errorf("%q gave %q, %q and %+v", text, public, private, meta)
		}
	})
}
