package v1alpha1

// Mode says whether the operator may write to the cloud.
// +kubebuilder:validation:Enum=Manage;Observe
type Mode string

// The modes.
const (
	ModeManage  Mode = "Manage"
	ModeObserve Mode = "Observe"
)

// DeletionPolicy says what happens to the cloud resource when its object is deleted.
// +kubebuilder:validation:Enum=Delete;Orphan
type DeletionPolicy string

// The deletion policies.
const (
	DeletionPolicyDelete DeletionPolicy = "Delete"
	DeletionPolicyOrphan DeletionPolicy = "Orphan"
)

// Policy says how far the operator may go with a cluster or pool.
type Policy struct {
	// Manage makes the cloud match the spec. Observe never writes to the cloud; status shows what would change.
	// +kubebuilder:default=Manage
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// What deleting this object does to the cloud resource. Unset, it is Orphan when the resource was
	// adopted by id, and Delete otherwise.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// Spec paths, such as scalingGroup.desiredSize, that are sent at creation and not compared afterwards.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	IgnoreFields []string `json:"ignoreFields,omitempty"`
}

// SecretReference names a Secret in the object's namespace.
type SecretReference struct {
	// Name of the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +required
	Name string `json:"name"`
}

// SecretKeyReference names one value of a Secret in the object's namespace.
type SecretKeyReference struct {
	SecretReference `json:",inline"`

	// Key of the value in the Secret.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Key string `json:"key"`
}
