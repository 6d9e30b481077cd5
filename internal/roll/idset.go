package roll

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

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
