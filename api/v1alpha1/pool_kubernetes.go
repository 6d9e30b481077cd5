package v1alpha1

// KubernetesConfig says how a machine is set up as a node.
// +kubebuilder:validation:XValidation:rule="[has(self.userData), has(self.userDataBase64), has(self.userDataSecretRef)].filter(set, set).size() <= 1",message="write only one of userData, userDataBase64 and userDataSecretRef"
// +kubebuilder:validation:XValidation:rule="[has(self.preUserData), has(self.preUserDataBase64), has(self.preUserDataSecretRef)].filter(set, set).size() <= 1",message="write only one of preUserData, preUserDataBase64 and preUserDataSecretRef"
type KubernetesConfig struct {
	// All of the labels that the pool puts on its nodes. Reaches existing nodes, as updatePolicy.updateNodes allows.
	// +kubebuilder:validation:MaxProperties=128
	// +optional
	Labels map[string]LabelValue `json:"labels,omitzero"`

	// All of the taints that the pool puts on its nodes. Reaches existing nodes, as updatePolicy.updateNodes allows.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Taints []Taint `json:"taints,omitzero"`

	// Whether nodes join cordoned. ACK does not take true from Kubernetes 1.34. New nodes only.
	// +optional
	Unschedulable *bool `json:"unschedulable,omitempty"`

	// The container runtime, such as containerd. New nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Runtime *string `json:"runtime,omitempty"`

	// The runtime's version. Unset, ACK picks one. New nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	RuntimeVersion *string `json:"runtimeVersion,omitempty"`

	// The CPU manager's policy, none or static. It overlaps nodeConfig.kubeletConfiguration.cpuManagerPolicy. New
	// nodes only.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	CPUPolicy *string `json:"cpuPolicy,omitempty"`

	// Whether nodes get the CloudMonitor agent. New nodes only.
	// +optional
	CMSEnabled *bool `json:"cmsEnabled,omitempty"`

	// How nodes are named: nodeip, or customized,PREFIX,ip,SUFFIX. New nodes only.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	NodeNameMode *string `json:"nodeNameMode,omitempty"`

	// A script that runs after the node has joined, as plain text. New nodes only.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	UserData *string `json:"userData,omitempty"`

	// The same script in base64, in place of userData. New nodes only.
	// +kubebuilder:validation:MaxLength=98304
	// +optional
	UserDataBase64 *string `json:"userDataBase64,omitempty"`

	// The Secret value that holds that script, in place of userData. New nodes only.
	// +optional
	UserDataSecretRef *SecretKeyReference `json:"userDataSecretRef,omitempty"`

	// A script that runs before the node joins, as plain text. New nodes only.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	PreUserData *string `json:"preUserData,omitempty"`

	// The same script in base64, in place of preUserData. New nodes only.
	// +kubebuilder:validation:MaxLength=98304
	// +optional
	PreUserDataBase64 *string `json:"preUserDataBase64,omitempty"`

	// The Secret value that holds that script, in place of preUserData. New nodes only.
	// +optional
	PreUserDataSecretRef *SecretKeyReference `json:"preUserDataSecretRef,omitempty"`
}

// Taint keeps pods that do not tolerate it off a node.
type Taint struct {
	// The taint's key.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	// +required
	Key string `json:"key"`

	// Its value, if it has one.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Value string `json:"value,omitempty"`

	// What happens to pods that do not tolerate it.
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	// +required
	Effect string `json:"effect"`
}

// LabelValue is the value of a node label.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
type LabelValue string
