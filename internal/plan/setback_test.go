package plan

import (
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

var (
	refused   = &wire.Error{Class: wire.Invalid, Code: "InvalidParameter"}
	throttled = &wire.Error{Class: wire.Throttled}
	keyPair   = spec("{scalingGroup: {keyPair: ops}}")
)

func taskEnds(state string) change {
	return func(s *scene) { s.Task = TaskReport{Task: wire.Task{State: state}} }
}

func TestAFailedCallBacksOff(t *testing.T) {
	cases{
		"a refusal stalls":               {when(keyPair, answered(refused)), "set scalingGroup.keyPair; Refused"},
		"and is tried again":             {when(keyPair, answered(refused), after(3*time.Second)), "[set scalingGroup.keyPair]; Refused"},
		"at once after an edit":          {when(keyPair, answered(refused), object("metadata: {generation: 2}")), "[set scalingGroup.keyPair]; Updating"},
		"or on request":                  {when(keyPair, answered(refused), annotated(v1alpha1.ReconcileRequestedAnnotation, "now")), "[set scalingGroup.keyPair]; Updating"},
		"later calls step over it":       {when(keyPair, size(4), answered(refused)), "set scalingGroup.keyPair; [set the size to 4]; Refused"},
		"but wait out a transient one":   {when(keyPair, size(4), answered(throttled)), "set scalingGroup.keyPair; set the size to 4; Throttled"},
		"and never pass it in a chain":   {when(deleted, answered(refused)), "drain and remove i-1, i-2, i-3; delete the pool; Refused"},
		"its fields then go apart":       {when(keyPair, spec("{name: shop}"), answered(refused)), "[set name]; set scalingGroup.keyPair; Updating"},
		"it ends when it is not needed":  {when(keyPair, answered(refused), cloud("scaling_group: {key_pair: ops}")), "Ready"},
		"a failed task waits for longer": {when(keyPair, answered(nil), taskEnds("failed"), saved, after(29*time.Second)), "set scalingGroup.keyPair; TaskFailed"},
	}.checkPools(t)
}

func TestTheDelayDoublesUpToItsBound(t *testing.T) {
	for failure, longest := range map[*wire.Error]time.Duration{refused: 5 * time.Minute, throttled: 30 * time.Second} {
		s := newScene(keyPair)
		for try := range 12 {
			answered(failure)(s)
			tried := s.Now
			for decided := s.planPool(); decided.Next == nil; decided = s.planPool() {
				after(decided.RequeueAfter)(s)
			}
			// Jitter adds up to a fifth, and each delay takes in the jitter of those before it.
			if least, delay := min(2*time.Second<<try, longest), s.Now.Sub(tried); delay < least || delay > min(4*least, longest*6/5) {
				t.Errorf("%s: try %d is followed by %v, want about %v", failure.Class, try, delay, least)
			}
		}
	}
}

func TestACallIsReadBackAfterItsTask(t *testing.T) {
	sent, succeeds := answered(nil), taskEnds("success")
	untracked := func(s *scene) { s.Task = TaskReport{Untracked: true} }
	const held, again = "set scalingGroup.keyPair; ", "[set scalingGroup.keyPair]; "
	cases{
		"it still runs":                   {when(keyPair, sent, taskEnds("running")), held + "Updating"},
		"it is paused":                    {when(keyPair, sent, taskEnds("paused")), held + "TaskPaused"},
		"it stored the value":             {when(keyPair, sent, succeeds, cloud("scaling_group: {key_pair: ops}")), "Ready"},
		"it dropped the value":            {when(keyPair, sent, succeeds), held + "NotStored"},
		"which is not tried again soon":   {when(keyPair, sent, succeeds, saved, after(5*time.Hour)), held + "NotStored"},
		"the pool is still busy":          {when(keyPair, sent, succeeds, cloud("status: {state: updating}")), held + "Updating"},
		"the value moved elsewhere":       {when(keyPair, sent, succeeds, cloud("scaling_group: {key_pair: other}")), again + "Updating"},
		"with no task it gets a while":    {when(keyPair, sent, untracked, after(untrackedGrace-time.Second)), held + "Updating"},
		"and then one more try":           {when(keyPair, sent, untracked, after(untrackedGrace), saved, after(3*time.Second)), again + "CloudUnavailable"},
		"a removal with no effect":        {when(size(2), sent, succeeds), "drain and remove i-3; TaskFailed"},
		"gets one more try with no task":  {when(size(2), sent, untracked, after(untrackedGrace)), "drain and remove i-3; CloudUnavailable"},
		"a cut whose reply was lost":      {when(asleep, answered(&wire.Error{Class: wire.Transient}), cloud("{scaling_group: {desired_size: 0}, status: {state: scaling}}")), "Busy"},
		"an unreported value is sent":     {when(spec(`{nodeConfig: {nodeOSConfig: {sysctl: {a: 1}}}}`)), "[set nodeConfig.nodeOSConfig.sysctl]; Updating"},
		"and then taken to be in place":   {when(spec(`{nodeConfig: {nodeOSConfig: {sysctl: {a: 1}}}}`), sent, succeeds), "Ready"},
		"a snapshot closes no task":       {when(keyPair, sent, succeeds, func(s *scene) { s.Fresh = false }), held + "Updating"},
		"and is no ground for a new call": {when(keyPair, func(s *scene) { s.Fresh = false }), held + "Ready"},
	}.checkPools(t)
}
