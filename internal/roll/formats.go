package roll

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// group is the stored form of the nodes that share a place.
type group struct {
	Place
	Nodes IDSet `json:"nodes"`
}

func (p Places) groups() []group {
	byPlace := map[Place]IDSet{}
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
			Before   Cutoff `json:"before"`
			Reimaged IDSet  `json:"reimaged"`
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

// digestLength keeps 48 bits of an id's hash. Two of a pool's 2,000 nodes then share one less than once in 100 million pools.
const digestLength = 8

func digestOf(instanceID string) string {
	sum := sha256.Sum256([]byte(instanceID))
	return base64.RawURLEncoding.EncodeToString(sum[:digestLength*6/8])
}

// IDSet is a set of instances that is stored in a third of the space of their ids. It holds the digests of
// the ids in order, and is never changed in place.
type IDSet []string

// Has reports whether the instance is in the set.
func (s IDSet) Has(instanceID string) bool {
	_, found := slices.BinarySearch(s, digestOf(instanceID))
	return found
}

// With returns the set with the instances added.
func (s IDSet) With(instanceIDs []string) IDSet {
	all := slices.Clone(s)
	for _, id := range instanceIDs {
		all = append(all, digestOf(id))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// MarshalJSON writes the digests as one string.
func (s IDSet) MarshalJSON() ([]byte, error) { return json.Marshal(strings.Join(s, "")) }

// UnmarshalJSON also takes a list of the ids themselves, which is what the first release stored.
func (s *IDSet) UnmarshalJSON(text []byte) error {
	var listed []string
	if json.Unmarshal(text, &listed) == nil {
		*s = IDSet(nil).With(listed)
		return nil
	}
	var joined string
	if err := json.Unmarshal(text, &joined); err != nil {
		return err
	}
	if raw, err := base64.RawURLEncoding.DecodeString(joined); err != nil || len(raw)*8 != len(joined)*6 || len(joined)%digestLength != 0 {
		return errors.New("a set of nodes is damaged")
	}
	var digests IDSet
	for ; joined != ""; joined = joined[digestLength:] {
		digests = append(digests, joined[:digestLength])
	}
	*s = digests.With(nil)
	return nil
}
