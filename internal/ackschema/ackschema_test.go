package ackschema

import (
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
