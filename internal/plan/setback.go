package plan

import (
	"hash/fnv"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

// pace is the first and the longest delay between tries.
type pace struct{ first, longest time.Duration }

func paceOf(setback v1alpha1.Setback) pace {
	switch {
	case passes(setback):
		return pace{2 * time.Second, 30 * time.Second}
	case setback.Reason == v1alpha1.ReasonNotStored:
		return pace{6 * time.Hour, 24 * time.Hour}
	case setback.Reason != v1alpha1.ReasonTaskFailed:
		return pace{2 * time.Second, 5 * time.Minute}
	case doing(setback.Action) == v1alpha1.ReasonUpgrading || setback.Action == wire.ActionCreateCluster:
		return pace{15 * time.Minute, 4 * time.Hour}
	}
	return pace{30 * time.Second, 30 * time.Minute}
}

// passes reports whether a setback ends by itself.
func passes(setback v1alpha1.Setback) bool {
	return slices.Contains([]string{v1alpha1.ReasonBusy, v1alpha1.ReasonThrottled, v1alpha1.ReasonCloudUnavailable}, setback.Reason)
}

func setbackKey(setback v1alpha1.Setback) string { return writeKey(setback.Action, setback.Sent) }

// retryAt doubles the delay without counting tries: waiting as long as the failure has lasted does that.
func (s *session) retryAt(setback v1alpha1.Setback) time.Time {
	last := setback.Since.Time
	if ended := setback.TaskEndedAt; ended != nil && ended.After(last) {
		last = ended.Time
	}
	if tried := s.Tried[setbackKey(setback)]; tried.After(last) {
		last = tried
	}
	pace := paceOf(setback)
	delay := min(last.Sub(setback.Since.Time)+pace.first, pace.longest)
	delay = Jitter(delay, s.Object.GetNamespace()+"/"+s.Object.GetName()+last.UTC().Format(time.RFC3339Nano))
	return last.Add(delay).Truncate(tick)
}

// Jitter lengthens a delay by up to a fifth. It depends only on the seed, so plans stay repeatable.
func Jitter(delay time.Duration, seed string) time.Duration {
	hash := fnv.New32a()
	hash.Write([]byte(seed))
	return delay + delay/5000*time.Duration(hash.Sum32()%1000)
}

// setBack stores a failure, keeping the time of the first one for the same write.
func (s *session) setBack(setback v1alpha1.Setback) {
	setback.Since, setback.Generation = metav1.NewMicroTime(s.Now), s.Object.GetGeneration()
	if earlier := s.setbackFor(setbackKey(setback)); earlier != nil {
		setback.Since = earlier.Since
		*earlier = setback
		return
	}
	s.status.Setbacks = append(s.status.Setbacks, setback)
}

func (s *session) setbackFor(key string) *v1alpha1.Setback {
	if i := slices.IndexFunc(s.status.Setbacks, func(b v1alpha1.Setback) bool { return setbackKey(b) == key }); i >= 0 {
		return &s.status.Setbacks[i]
	}
	return nil
}

// lastSetback is the newest failure as the tail of a sentence, or nothing.
func (s *session) lastSetback() string {
	if n := len(s.status.Setbacks); n > 0 {
		return ". " + s.status.Setbacks[n-1].Message
	}
	return ""
}

// dropOutdatedSetbacks lets an edit or a request to reconcile be tried at once.
func (s *session) dropOutdatedSetbacks() {
	s.status.Setbacks = slices.DeleteFunc(s.status.Setbacks, func(b v1alpha1.Setback) bool {
		return b.Generation != s.Object.GetGeneration() || s.Nudged()
	})
}

// dropSolvedSetbacks forgets failures of writes that are no longer needed. A failed task stays
// while the resource is unhealthy, since it is often the only account of why. So does a failed
// resource's refusal, which shows that no edit can cure it.
func (s *session) dropSolvedSetbacks(steps []Step, healthy bool) {
	s.status.Setbacks = slices.DeleteFunc(s.status.Setbacks, func(b v1alpha1.Setback) bool {
		needed := slices.ContainsFunc(steps, func(step Step) bool {
			return step.Key() == setbackKey(b) ||
				!passes(b) && slices.ContainsFunc(step.Changes, func(c fields.Change) bool { return carries(b.Sent, c) })
		})
		telling := b.Reason == v1alpha1.ReasonTaskFailed && !healthy || b.Reason == v1alpha1.ReasonBusy && broken(s.status.State)
		return !needed && !telling
	})
}

// suspect reports whether a change was part of a write that did not work, and so should travel alone.
func (s *session) suspect(change fields.Change) bool {
	return s.ended != nil && carries(s.ended.Sent, change) || s.stuck(change)
}

// stuck reports whether a change has failed in a way that does not pass by itself.
func (s *session) stuck(change fields.Change) bool {
	return slices.ContainsFunc(s.status.Setbacks, func(b v1alpha1.Setback) bool { return !passes(b) && carries(b.Sent, change) })
}

// taskFailure is the account of the latest failed task, if one is on record.
func (s *session) taskFailure() string {
	for _, setback := range slices.Backward(s.status.Setbacks) {
		if setback.Reason == v1alpha1.ReasonTaskFailed {
			return setback.Message
		}
	}
	return ""
}
