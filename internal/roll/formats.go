package roll

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"poolkeeper.dev/poolkeeper/internal/idset"
)

// group is the stored form of the nodes that share a place.
type group struct {
	Place
	Nodes idset.Set `json:"nodes"`
}

func (p Places) groups() []group {
	byPlace := map[Place]idset.Set{}
	for _, key := range slices.Sorted(maps.Keys(p)) {
		byPlace[p[key]] = append(byPlace[p[key]], key)
	}
	var groups []group
	for place, nodes := range byPlace {
		groups = append(groups, group{place, nodes})
	}
	slices.SortFunc(groups, func(a, b group) int { return cmp.Or(cmp.Compare(a.Made, b.Made), cmp.Compare(a.Reimaged, b.Reimaged)) })
	return groups
}

// MarshalJSON writes each place once, with its nodes.
func (p Places) MarshalJSON() ([]byte, error) { return json.Marshal(p.groups()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *Places) UnmarshalJSON(text []byte) error {
	var groups []group
	err := json.Unmarshal(text, &groups)
	*p = Places{}
	for _, group := range groups {
		for _, key := range group.Nodes {
			(*p)[key] = group.Place
		}
	}
	return err
}

// UnmarshalJSON reads a history of this version or an earlier one.
func (h *History) UnmarshalJSON(text []byte) error {
	type plain History
	if err := json.Unmarshal(text, (*plain)(h)); err != nil {
		return err
	}
	switch h.Version {
	case historyVersion:
		return nil
	case 1:
		return h.fromVersion1(text)
	}
	return fmt.Errorf("its version %d is unknown", h.Version)
}

// fromVersion1 fills in the places. That version listed a node again under every edit.
func (h *History) fromVersion1(text []byte) error {
	var old struct {
		Edits []struct {
			Before   idset.Cutoff `json:"before"`
			Reimaged idset.Set    `json:"reimaged"`
		} `json:"edits"`
	}
	if err := json.Unmarshal(text, &old); err != nil {
		return err
	}
	h.Version = historyVersion
	for i, edit := range old.Edits {
		h.Edits[i].Newest = edit.Before.Newest
		for _, key := range edit.Before.IDs {
			h.place(key, i, 0)
		}
		for _, key := range edit.Reimaged {
			h.place(key, len(h.Edits), i+1)
		}
	}
	return nil
}
