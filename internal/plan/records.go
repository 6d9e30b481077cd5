package plan

import (
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/records"
)

// ReasonRecordDropped is that of the Warning for a record that cannot be used.
const ReasonRecordDropped = "RecordDropped"

// usableRecords picks the records that describe the resource that was found, or the object's own if none was.
func usableRecords(subject Subject, read records.Reading, foundID *string) records.Set {
	set := read.Set
	switch {
	case foundID == nil && !read.Own:
		set = records.Set{}
	case foundID == nil || *foundID == "" || !read.Own || read.ResourceID == *foundID:
	case read.ResourceID != "" || subject.Stored.CreateIntent == nil && subject.StatusID != *foundID:
		set = records.Set{} // they were kept for a resource that is gone, or for one that was never created
	}
	if set.Applied == nil {
		set.Applied = map[string]string{}
	}
	return set
}

// creating reports whether the resource is about to be created.
func (s *session) creating() bool { return s.plan.Next != nil && s.plan.Next.Intent != nil }

// keepRecords puts the records into status. Those of a restore or a copy stay where they are until the object
// has found its resource or creates one, since only that tells whether they are its own. A finished take-over
// of the resource that was found tells it too.
func (s *session) keepRecords() {
	if !s.read.Own && !s.claimed && !s.creating() && !s.records.TakenOver.Done {
		return
	}
	for _, rejection := range s.read.Rejected {
		s.tell(true, ReasonRecordDropped, "The %s goes on without one of its records: %v", s.Noun, rejection)
	}
	if !s.read.Own && s.creating() && len(s.read.Accepted) > 0 {
		s.tell(true, ReasonRecordDropped, "This object creates a new %s, so it does not use the records of another that it came with: %s", s.Noun, list(s.read.Accepted))
	}
	s.status.Records = s.records.Encode(s.Object, *s.statusID)
}

// remember notes the values of a write that ACK never reports.
func (s *session) remember(sent []v1alpha1.SentValue) { maps.Copy(s.records.Applied, unreadable(sent)) }

func unreadable(sent []v1alpha1.SentValue) map[string]string {
	digests := map[string]string{}
	for _, value := range sent {
		if value.Unreadable {
			digests[value.Path] = value.Digest
		}
	}
	return digests
}

// RecordsAfter gives an object's records once the steps have set their fields. Upgrades do not count.
func RecordsAfter(object metav1.Object, steps []Step, now time.Time) *v1alpha1.Records {
	read := records.Read(object, "", now)
	if !read.Own {
		return records.Stored(object)
	}
	sent := map[string]string{}
	maps.Copy(sent, read.Applied)
	for _, step := range steps {
		if doing(step.Request.Action) == v1alpha1.ReasonUpdating {
			maps.Copy(sent, unreadable(sentValues(step.Changes)))
		}
	}
	read.Applied = sent
	return read.Encode(object, read.ResourceID)
}
