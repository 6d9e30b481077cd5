package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/fields"
)

const (
	// joinDeadline is how long nodes get to become Ready before a person is called.
	joinDeadline  = 15 * time.Minute
	maxNodeErrors = 10
)

// countNodes puts the pool's facts and counters into status. What this pass did not read stays as it was.
func (p *poolPlanner) countNodes() {
	facts := fields.PoolFacts(*p.in.Found)
	if p.in.Partial {
		facts.CloudConditions = p.next.CloudConditions
	}
	p.next.PoolFacts = facts
	p.next.DesiredNodes = new(floorOf(p.restingSize(), p.in.Found.Status.TotalNodes))
	if p.in.NodesRead {
		var ready int32
		var failures []v1alpha1.NodeError
		for _, node := range p.in.Nodes {
			if node.Ready() {
				ready++
			} else if node.ErrorMessage != "" {
				failures = append(failures, v1alpha1.NodeError{InstanceID: node.InstanceID, Message: truncate(node.ErrorMessage)})
			}
		}
		slices.SortFunc(failures, func(a, b v1alpha1.NodeError) int { return strings.Compare(a.InstanceID, b.InstanceID) })
		p.next.ReadyNodes, p.next.NodeErrors = &ready, failures[:min(len(failures), maxNodeErrors)]
	}
	p.nodes = &Note{v1alpha1.ReasonWaitingForNodes, fmt.Sprintf("%d of %d nodes are Ready", ptr.Deref(p.next.ReadyNodes, 0), *p.next.DesiredNodes)}
	if p.nodesReady() {
		p.nodes.Reason = v1alpha1.ReasonNodesReady
	}
	p.serving.Message = p.nodes.Message
}

func (p *poolPlanner) forgetNodes() {
	p.next.PoolFacts = v1alpha1.PoolFacts{}
	p.next.DesiredNodes, p.next.ReadyNodes, p.next.NodesAwaitedSince, p.next.NodeErrors = nil, nil, nil, nil
	p.next.KubernetesVersion, p.next.OutdatedNodes = "", nil
}

func (p *poolPlanner) nodesReady() bool {
	return ptr.Deref(p.next.ReadyNodes, 0) >= ptr.Deref(p.next.DesiredNodes, 0)
}

// awaitService accounts for a pool that has all it was ordered and still does not serve.
func (p *poolPlanner) awaitService() {
	since := p.next.NodesAwaitedSince
	p.next.NodesAwaitedSince = nil
	if p.status.Task != nil || p.Deleting() || !p.awaitState() || !p.Managing() || p.nodesReady() {
		return
	}
	if since == nil || p.Edited() {
		since = new(metav1.NewTime(p.Now.Truncate(time.Second)))
	}
	p.next.NodesAwaitedSince = since
	cause := p.taskFailure()
	switch remaining := since.Add(joinDeadline).Sub(p.Now); {
	case cause != "":
		p.block(v1alpha1.ReasonTaskFailed, "%s. %s", p.nodes.Message, cause)
	case remaining <= 0:
		p.block(v1alpha1.ReasonNodesNotReady, "%s after %v minutes. %s", p.nodes.Message, joinDeadline.Minutes(), p.nodeFailures())
	default:
		p.wait(p.nodes.Reason, "%s", p.nodes.Message)
		p.follow(since.Time)
	}
}

func (p *poolPlanner) nodeFailures() string {
	var causes []string
	for _, failure := range p.next.NodeErrors {
		if !slices.Contains(causes, failure.Message) {
			causes = append(causes, failure.Message)
		}
	}
	if len(causes) == 0 {
		return "ACK reports no node error; check the pool's scaling activities and the account's balance"
	}
	return "ACK reports: " + strings.Join(causes, "; ")
}

func (p *poolPlanner) concludeNodes() {
	switch {
	case p.undisturbed:
	case p.nodes == nil:
		p.setCondition(v1alpha1.ConditionNodesReady, metav1.ConditionUnknown, Note{v1alpha1.ReasonNotRead, "The pool's nodes were not read"})
	case p.nodesReady():
		p.setCondition(v1alpha1.ConditionNodesReady, metav1.ConditionTrue, *p.nodes)
	default:
		p.setCondition(v1alpha1.ConditionNodesReady, metav1.ConditionFalse, *p.nodes)
	}
}
