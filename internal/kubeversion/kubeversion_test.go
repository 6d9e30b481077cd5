package kubeversion

import (
	"testing"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

func TestOnlyThePartsThatAFloorGivesCount(t *testing.T) {
	for _, c := range []struct {
		have, floor string
		want        bool
	}{
		{"1.34.0-aliyun.1", "1.34", true},
		{"v1.34.1-aliyun.1", "v1.34.1", true},
		{"1.34.1-aliyun.1", "1.34.1-aliyun.1", true},
		{"1.34.1-aliyun.10", "1.34.1-aliyun.2", true},
		{"1.34.1-aliyun.1", "1.34.1-aliyun.2", false},
		{"1.34.1", "1.34.1-aliyun.2", true},
		{"1.35.0-aliyun.1", "1.34.9-aliyun.9", true},
		{"1.34.1-aliyun.1", "1.34.2", false},
		{"1.9.3", "1.30", false},
		{"1.34.1", "", true},
		{"", "1.34", false},
		{"", "", false},
		{"latest", "1.34", false},
		{"1.34.1", "latest", false},
	} {
		if got := AtLeast(c.have, c.floor); got != c.want {
			t.Errorf("AtLeast(%q, %q) = %v", c.have, c.floor, got)
		}
	}
}

func TestVersionsSortByNumberNotByText(t *testing.T) {
	ascending := []string{"?", "1.9.3", "v1.30.1-aliyun.1", "1.30.1-aliyun.2", "1.30.1-aliyun.10", "1.30.1", "1.30.10-aliyun.1", "1.31"}
	for i, a := range ascending {
		for j, b := range ascending {
			if got, want := Compare(a, b), min(max(i-j, -1), 1); got != want {
				t.Errorf("Compare(%q, %q) = %d, want %d", a, b, got, want)
			}
		}
	}
}

func TestMinorDropsPrefixPatchAndSuffix(t *testing.T) {
	for text, want := range map[string]string{"v1.30.1-aliyun.1": "1.30", "1.34": "1.34", "1": "", "": ""} {
		if got := Minor(text); got != want {
			t.Errorf("Minor(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestANewClusterGetsTheNewestPatchOfTheLowestFittingMinor(t *testing.T) {
	offered := []wire.VersionMetadata{
		{Version: "1.34.1-aliyun.1", Creatable: true},
		{Version: "1.33.9-aliyun.1"},
		{Version: "1.33.3-aliyun.1", Creatable: true},
		{Version: "1.33.3-aliyun.2", Creatable: true},
		{Version: "1.32.7-aliyun.1", Creatable: true},
		{Version: "1.31.9-aliyun.1"},
	}
	for floor, want := range map[string]string{
		"1.33":            "1.33.3-aliyun.2",
		"1.33.1-aliyun.1": "1.33.3-aliyun.2",
		"1.33.4":          "1.34.1-aliyun.1",
		"1.31":            "1.32.7-aliyun.1",
		"1.35":            "",
	} {
		if got, ok := ForCreate(floor, offered); got != want || ok != (want != "") {
			t.Errorf("ForCreate(%q) = %q, %v, want %q", floor, got, ok, want)
		}
	}
}

func TestAnUpgradeTakesOneStepTowardsTheFloor(t *testing.T) {
	for _, c := range []struct {
		name, current, floor string
		upgradable           []string
		want                 string
	}{
		{"next minor before a patch", "1.31.1-aliyun.1", "1.34", []string{"1.33.3-aliyun.1", "1.32.1-aliyun.1", "1.31.9-aliyun.1", "1.32.7-aliyun.1"}, "1.32.7-aliyun.1"},
		{"a patch floor stays in its minor", "1.31.1-aliyun.1", "1.31.5", []string{"1.32.7-aliyun.1", "1.31.9-aliyun.1"}, "1.31.9-aliyun.1"},
		{"a missing patch is no reason to leave the minor", "1.31.9-aliyun.1", "1.31.12", []string{"1.32.7-aliyun.1"}, ""},
		{"a minor that ACK skips", "1.28.9-aliyun.1", "1.29", []string{"1.30.7-aliyun.1"}, "1.30.7-aliyun.1"},
		{"a patch when nothing else is offered", "1.31.1-aliyun.1", "1.32", []string{"1.31.9-aliyun.1"}, "1.31.9-aliyun.1"},
		{"at the floor", "1.31.1-aliyun.1", "1.31", []string{"1.31.9-aliyun.1"}, ""},
		{"ahead of the floor", "1.33.1-aliyun.1", "1.31", []string{"1.34.1-aliyun.1"}, ""},
		{"never down or in place", "1.31.5-aliyun.1", "1.32", []string{"1.30.1-aliyun.1", "v1.31.5-aliyun.1", "junk"}, ""},
		{"unknown current version", "", "1.32", []string{"1.32.7-aliyun.1"}, ""},
		{"no floor", "1.31.1-aliyun.1", "", []string{"1.32.7-aliyun.1"}, ""},
	} {
		if got, ok := NextStep(c.current, c.floor, c.upgradable); got != c.want || ok != (c.want != "") {
			t.Errorf("%s: got %q, %v, want %q", c.name, got, ok, c.want)
		}
	}
}

func FuzzOrderIsTotalAndStepsGoUp(f *testing.F) {
	f.Add("1.31.1-aliyun.1", "1.34", "v1.32.7-aliyun.1")
	f.Add("1.34.0-a", "1.34", "1.34.0-b")
	f.Add("", "01.2", "1.99999999999999999999")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		if Compare(a, b) != -Compare(b, a) {
			t.Errorf("Compare(%q, %q) is not antisymmetric", a, b)
		}
		if Compare(a, b) <= 0 && Compare(b, c) <= 0 && Compare(a, c) > 0 {
			t.Errorf("%q, %q, %q are not ordered transitively", a, b, c)
		}
		if step, ok := NextStep(a, b, []string{c}); ok && (Compare(step, a) <= 0 || AtLeast(a, b)) {
			t.Errorf("NextStep(%q, %q) = %q", a, b, step)
		}
	})
}
