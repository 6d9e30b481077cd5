package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RollStrategy says how a node is replaced.
// +kubebuilder:validation:Enum=Surge;Reimage
type RollStrategy string

// The strategies.
const (
	RollSurge   RollStrategy = "Surge"
	RollReimage RollStrategy = "Reimage"
)

// RollDrain says who moves the pods off a node.
// +kubebuilder:validation:Enum=Evict;ACK
type RollDrain string

// The ways to drain.
const (
	DrainEvict RollDrain = "Evict"
	DrainACK   RollDrain = "ACK"
)

// RollOnFailure says what happens to a failed batch's new nodes.
// +kubebuilder:validation:Enum=Stop;RemoveNewNodes
type RollOnFailure string

// The responses to a failure.
const (
	OnFailureStop           RollOnFailure = "Stop"
	OnFailureRemoveNewNodes RollOnFailure = "RemoveNewNodes"
)

// RollSettings pace a roll and say what it may disturb.
// +kubebuilder:validation:XValidation:rule="self.drain != 'ACK' || self.respectPDB",message="ACK's drain always honours disruption budgets; respectPDB: false needs drain: Evict"
type RollSettings struct {
	// Surge adds new nodes before it removes old ones. Reimage replaces the system disks of the same instances,
	// which also works for subscription and attached nodes, and takes each batch out of service meanwhile.
	// +kubebuilder:default=Surge
	// +optional
	Strategy RollStrategy `json:"strategy,omitempty"`

	// The size of a batch, in percent of the pool's nodes at the start, rounded up. Reimage takes at most 10.
	// +kubebuilder:default=20
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	BatchSizePercentage *int32 `json:"batchSizePercentage,omitempty"`

	// The share of a batch's new nodes, in percent, that must be Ready when gracePeriod ends, or the roll fails.
	// +kubebuilder:default=50
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	BatchMinHealthyPercentage *int32 `json:"batchMinHealthyPercentage,omitempty"`

	// How long a batch waits for each of these, such as 90s or 1h30m: its new nodes to be ready for pods, an old node
	// whose pods have somewhere to go, and the evicted pods to be Ready again.
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$') && duration(self) > duration('0s')`,message="must be a duration above zero, such as 90s, 15m or 1h30m"
	// +optional
	GracePeriod *metav1.Duration `json:"gracePeriod,omitempty"`

	// How long a batch may drain without replacing a node before the roll fails. Nothing is forced when it ends.
	// +kubebuilder:default="30m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$') && duration(self) > duration('0s')`,message="must be a duration above zero, such as 90s, 15m or 1h30m"
	// +optional
	DrainTimeout *metav1.Duration `json:"drainTimeout,omitempty"`

	// Evict uses the workload cluster's Eviction API. ACK uses ACK's own drain, which needs no access to that
	// cluster and honours disruption budgets but not pod markers.
	// +kubebuilder:default=Evict
	// +optional
	Drain RollDrain `json:"drain,omitempty"`

	// When false, a pod whose eviction a PodDisruptionBudget refuses is deleted instead.
	// +kubebuilder:default=true
	// +optional
	RespectPDB *bool `json:"respectPDB,omitempty"`

	// Whether a pod with the cluster autoscaler's, Karpenter's or Spot's do-not-disrupt marker holds up its node.
	// +kubebuilder:default=true
	// +optional
	RespectDoNotDisrupt *bool `json:"respectDoNotDisrupt,omitempty"`

	// Whether a node is drained only if its pods have somewhere to go, and released only once they are Ready again.
	// Set it to false for pods that are tied to their node. It has no effect with drain: ACK.
	// +kubebuilder:default=true
	// +optional
	VerifyWorkloads *bool `json:"verifyWorkloads,omitempty"`

	// How long a batch's pods must stay Ready before its old nodes go.
	// +kubebuilder:default="0s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(0|([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4})$')`,message="must be a duration in h, m or s, such as 0s, 90s, 15m or 1h30m"
	// +optional
	Soak *metav1.Duration `json:"soak,omitempty"`

	// How long load balancers get to drop a drained node before it goes. A pool's size cuts and deletion wait as long.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(0|([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4})$')`,message="must be a duration in h, m or s, such as 0s, 90s, 15m or 1h30m"
	// +optional
	DeregistrationDelay *metav1.Duration `json:"deregistrationDelay,omitempty"`

	// Stop keeps a failed batch's new nodes for inspection until the roll is deleted, the template is edited or
	// another roll of the pool is created. RemoveNewNodes gives them back at once.
	// +kubebuilder:default=Stop
	// +optional
	OnFailure RollOnFailure `json:"onFailure,omitempty"`
}
