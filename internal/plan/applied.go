package plan

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// appliedRecord is the stored form of the applied annotation.
type appliedRecord struct {
	Version int               `json:"version"`
	Values  map[string]string `json:"values"`
}

// Applied returns, by path, the digests of the unreadable values last sent for an object.
// A damaged record counts as none, which costs one repeat of those writes.
func Applied(object metav1.Object) map[string]string {
	var record appliedRecord
	if json.Unmarshal([]byte(object.GetAnnotations()[v1alpha1.AppliedAnnotation]), &record) != nil || record.Values == nil {
		return map[string]string{}
	}
	return record.Values
}

func (s *session) remember(sent []v1alpha1.SentValue) {
	for _, value := range sent {
		if value.Unreadable {
			s.applied[value.Path] = value.Digest
		}
	}
}

func (s *session) keepApplied() {
	var text []byte
	if len(s.applied) > 0 {
		text, _ = json.Marshal(appliedRecord{Version: 1, Values: s.applied}) // strings always encode
	}
	s.keep(v1alpha1.AppliedAnnotation, string(text))
}
