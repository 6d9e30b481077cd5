package plan

import (
	"testing"
	"time"

	"poolkeeper.dev/poolkeeper/internal/hold"
)

func TestWhoDrainsTheNodesOfACut(t *testing.T) {
	const (
		ours   = "drain and remove i-3; [mark node-3 for a drain]; Draining"
		acks   = "[drain and remove i-3]; Updating"
		waited = "drain and remove i-3; Draining"
	)
	lost := func(h *hold.Hold) change { return func(s *scene) { s.pool.NoAccess = h } }
	blip, denied := lost(hold.Poll("", "no answer")), lost(hold.Stall("", "denied"))
	// marked makes the marks that a pass asks for.
	marked := func(s *scene) {
		for _, action := range s.planPool().Due() {
			for _, change := range action.Effect.(MarkNodes).Changes {
				s.pool.Kube.Nodes[change.To.InstanceID()] = change.To
			}
		}
		saved(s)
	}
	lagging := func(s *scene) {
		s.pool.Nodes = append(s.pool.Nodes, s.pool.Nodes[0])
		s.pool.Nodes[3].InstanceID, s.pool.Nodes[3].State = "i-gone", "removing"
	}
	cases{
		"the operator":                    {when(size(2), reachable), ours},
		"also while ACK's records lag":    {when(size(2), reachable, lagging), ours},
		"and then it removes them":        {when(size(2), reachable, marked, marked, saved, after(time.Minute)), "[remove i-3]; Updating"},
		"unless the size is put back":     {when(size(2), reachable, marked, size(3)), "[unmark node-3]; Updating"},
		"ACK, with no route":              {when(size(2), blip), acks},
		"ACK, with no rights":             {when(size(2), reachable, denied), acks},
		"ACK, on request":                 {when(size(2), reachable, spec("{updatePolicy: {rollSettings: {drain: ACK}}}")), acks},
		"nobody, after one failed read":   {when(size(2), reachable, blip), waited},
		"ACK, once reads fail for long":   {when(size(2), reachable, blip, saved, after(time.Hour)), acks},
		"the operator's own node is last": {when(size(2), reachable, func(s *scene) { s.pool.OperatorNode = "node-3" }), "drain and remove i-2; [mark node-2 for a drain]; Draining"},
		"and is left to ACK":              {when(size(0), reachable, func(s *scene) { s.pool.OperatorNode = "node-3" }), "[drain and remove i-1, i-2, i-3]; Updating"},
	}.checkPools(t)
}
