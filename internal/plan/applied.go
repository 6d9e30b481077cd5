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

func (s *session) keepApplied() { s.keep(v1alpha1.AppliedAnnotation, encodeApplied(s.applied)) }

func encodeApplied(values map[string]string) string {
	if len(values) == 0 {
		return ""
	}
	text, _ := json.Marshal(appliedRecord{Version: 1, Values: values}) // strings always encode
	return string(text)
}

// AppliedAfter is an object's applied annotation once the steps have set their fields. Upgrades do not count.
func AppliedAfter(object metav1.Object, steps []Step) string {
	s := session{applied: Applied(object)}
	for _, step := range steps {
		if doing(step.Request.Action) == v1alpha1.ReasonUpdating {
			s.remember(sentValues(step.Changes))
		}
	}
	return encodeApplied(s.applied)
}
