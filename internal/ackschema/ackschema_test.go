package ackschema

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

func TestLeavesNameNestedKeysListsAndMaps(t *testing.T) {
	leaves := Operations()["CreateClusterNodePool"].Body.Leaves()
	for _, want := range []string{
		"count",
		"scaling_group.vswitch_ids",
		"scaling_group.data_disks[].size",
		"node_config.kubelet_configuration.evictionHard",
	} {
		if !slices.Contains(leaves, want) {
			t.Errorf("no leaf %q", want)
		}
	}
}

func TestBareArraysAndMissingRepliesAreKept(t *testing.T) {
	tags := Operations()["ModifyClusterTags"]
	if tags.Body.Kind != Array || tags.Body.Elem.Fields["key"].Kind != String {
		t.Errorf("body = %+v, want an array of tags", tags.Body)
	}
	if tags.Response != nil {
		t.Errorf("response = %+v, want none", tags.Response)
	}
}

func TestCheckNamesTheKeyOrTypeThatTheShapeLacks(t *testing.T) {
	for body, want := range map[string]string{
		`{"os_config":{"sysctl":{"any.key":1}},"node_names":null}`: "<nil>",
		`{"os_config":{"sysctls":{}}}`:                             `unknown field "os_config.sysctls"`,
		`{"node_names":["a",1]}`:                                   `field "node_names[1]" has type number, want string`,
		`{"os_config":{"sysctl":[]}}`:                              `field "os_config.sysctl" has type array, want object`,
	} {
		var value any
		if err := json.Unmarshal([]byte(body), &value); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(Operations()["ModifyNodePoolNodeConfig"].Body.Check(value)); got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}
