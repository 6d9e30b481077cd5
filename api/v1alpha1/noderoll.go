package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// RollTriggerLabel says what created a NodeRoll, when it was not a person.
const RollTriggerLabel = Group + "/trigger"

// TriggerTemplateChange is the RollTriggerLabel of the rolls that updatePolicy.roll OnChange creates.
const TriggerTemplateChange = "template-change"

// What a drain puts on a Node of the workload cluster, and takes off again.
const (
	// CordonedByAnnotation names the NodeRoll that cordoned the Node, or the NodePool that is removing it.
	CordonedByAnnotation = Group + "/cordoned-by"
	// MarksAnnotation lists the keys of the other labels and annotations that a drain has set on the Node.
	MarksAnnotation = Group + "/marks"
	// ReplacingTaint is the PreferNoSchedule taint of the nodes that a roll has yet to replace.
	ReplacingTaint = Group + "/replacing"
)

// NodeRoll replaces the nodes of one pool, once.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=ackroll,categories=poolkeeper
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Pool",type=string,JSONPath=`.spec.nodePoolRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Batch",type=integer,JSONPath=`.status.batch`
// +kubebuilder:printcolumn:name="Of",type=integer,JSONPath=`.status.batches`
// +kubebuilder:printcolumn:name="Replaced",type=integer,JSONPath=`.status.replacedNodes`
// +kubebuilder:printcolumn:name="Total",type=integer,JSONPath=`.status.totalNodes`
// +kubebuilder:printcolumn:name="Blocked",type=integer,JSONPath=`.status.blockedNodes`
// +kubebuilder:printcolumn:name="Blocker",type=string,JSONPath=`.status.blockers[0].pod`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Budget",type=string,JSONPath=`.status.blockers[0].budget`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:printcolumn:name="Comment",type=string,JSONPath=`.spec.comment`,priority=1
type NodeRoll struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Which nodes to replace, and how.
	// +required
	Spec NodeRollSpec `json:"spec"`

	// How far the roll has come.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status NodeRollStatus `json:"status,omitzero"`
}

// PoolKey names the NodePool whose nodes the roll replaces.
func (r *NodeRoll) PoolKey() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Spec.NodePoolRef.Name}
}

// RollScope says which of a pool's nodes a roll replaces.
// +kubebuilder:validation:Enum=All;Outdated
type RollScope string

// The scopes.
const (
	RollScopeAll      RollScope = "All"
	RollScopeOutdated RollScope = "Outdated"
)

// NodeRollSpec describes one roll. What it replaces and its strategy are fixed; the rest can be edited as it runs.
// +kubebuilder:validation:XValidation:rule="!has(self.scope) || !has(self.nodeNames)",message="set scope or nodeNames, not both"
// +kubebuilder:validation:XValidation:rule="self.nodePoolRef == oldSelf.nodePoolRef",message="nodePoolRef cannot be changed; create another NodeRoll"
// +kubebuilder:validation:XValidation:rule="self.strategy == oldSelf.strategy",message="strategy cannot be changed; create another NodeRoll"
// +kubebuilder:validation:XValidation:rule="(has(self.scope) ? self.scope : 'All') == (has(oldSelf.scope) ? oldSelf.scope : 'All')",message="scope cannot be changed; create another NodeRoll"
// +kubebuilder:validation:XValidation:rule="has(self.nodeNames) ? has(oldSelf.nodeNames) && self.nodeNames == oldSelf.nodeNames : !has(oldSelf.nodeNames)",message="nodeNames cannot be changed; create another NodeRoll"
type NodeRollSpec struct {
	// The NodePool, in the roll's namespace.
	// +required
	NodePoolRef NodePoolReference `json:"nodePoolRef"`

	// All (the default) replaces every node that exists when the roll starts. Outdated replaces those made from
	// an older template.
	// +optional
	Scope RollScope `json:"scope,omitempty"`

	// Replaces only these nodes, given by Kubernetes name or ECS instance id.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=500
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	NodeNames []string `json:"nodeNames,omitzero"`

	RollSettings `json:",inline"`

	// Stops the roll where it is: no new batch, eviction or removal. The pool still scales.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// Why the roll was made, for people.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Comment string `json:"comment,omitempty"`
}

// NodePoolReference names a NodePool in the same namespace.
type NodePoolReference struct {
	// Name of the NodePool.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +required
	Name string `json:"name"`
}

// RollPhase sums up where a roll stands.
type RollPhase string

// The phases.
const (
	// RollQueued means that another roll of the cluster goes first.
	RollQueued RollPhase = "Queued"
	// RollWaiting means that something else has to happen before the roll goes on.
	RollWaiting RollPhase = "Waiting"
	// RollRunning means that a batch is under way.
	RollRunning RollPhase = "Running"
	// RollPaused means that a person has stopped the roll for now.
	RollPaused RollPhase = "Paused"
	// RollCancelling means that the roll was deleted and is undoing its open batch.
	RollCancelling RollPhase = "Cancelling"
	// RollCompleted means that no node is left to replace.
	RollCompleted RollPhase = "Completed"
	// RollFailed means that the roll has given up.
	RollFailed RollPhase = "Failed"
)

// Finished reports whether the roll will replace no more nodes.
func (p RollPhase) Finished() bool { return p == RollCompleted || p == RollFailed }

// NodeRollStatus is the progress of a roll.
type NodeRollStatus struct {
	// The generation that this status describes; -1 until the operator has seen the object.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Queued, Waiting, Running, Paused, Cancelling, Completed or Failed.
	// +optional
	Phase RollPhase `json:"phase,omitempty"`

	// Ready (the roll is complete), Reconciling and Stalled (it has failed, or needs a person).
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// The number of the latest batch, from 1.
	// +kubebuilder:default=0
	// +optional
	Batch int32 `json:"batch"`

	// How many batches the roll is expected to take.
	// +kubebuilder:default=0
	// +optional
	Batches int32 `json:"batches"`

	// Nodes replaced and still to be replaced.
	// +kubebuilder:default=0
	// +optional
	TotalNodes int32 `json:"totalNodes"`

	// Nodes that have been replaced.
	// +kubebuilder:default=0
	// +optional
	ReplacedNodes int32 `json:"replacedNodes"`

	// Nodes whose drain is held up by a pod.
	// +kubebuilder:default=0
	// +optional
	BlockedNodes int32 `json:"blockedNodes"`

	// The pods that hold up a drain; the first 10.
	// +listType=atomic
	// +optional
	Blockers []RollBlocker `json:"blockers,omitempty"`

	// What the roll could not check in the workload cluster, and why: a right that it lacked, or a batch that ended early.
	// +listType=atomic
	// +optional
	Unchecked []string `json:"unchecked,omitempty"`

	// When the roll chose its nodes.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`

	// When it completed or failed.
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`

	// What the operator remembers about the roll.
	// +optional
	Records *Records `json:"records,omitempty"`
}

// RollBlocker is a pod that keeps a node from being drained.
type RollBlocker struct {
	// The node's name.
	Node string `json:"node"`

	// The pod, as namespace/name.
	Pod string `json:"pod"`

	// The PodDisruptionBudget that refuses its eviction, as namespace/name. Several are separated by commas.
	// +optional
	Budget string `json:"budget,omitempty"`

	// The label or annotation with which the pod asks not to be disrupted.
	// +optional
	Marker string `json:"marker,omitempty"`

	// What else keeps the pod there, such as an admission webhook's refusal or a finalizer.
	// +optional
	Reason string `json:"reason,omitempty"`
}

// NodeRollList is a list of rolls.
// +kubebuilder:object:root=true
type NodeRollList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeRoll `json:"items"`
}
