package v1alpha1

// ControlPlaneEndpointsConfig says how the API server is reached.
type ControlPlaneEndpointsConfig struct {
	// A private DNS name for the API server.
	// +optional
	InternalDNSConfig InternalDNSConfig `json:"internalDNSConfig,omitzero"`

	// Load balancers that the API server must have. Further ones are left alone, since ACK adds its own, but naming a
	// new one detaches the unlisted ones of its type.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	LoadBalancersConfig []APIServerLoadBalancer `json:"loadBalancersConfig,omitzero"`
}

// InternalDNSConfig publishes the API server under a private DNS name.
type InternalDNSConfig struct {
	// Whether the name is published. On a new cluster it is switched on after creation.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// The VPCs that can resolve it, besides the cluster's own.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=128
	// +listType=atomic
	// +optional
	BindVPCs []string `json:"bindVPCs,omitzero"`
}

// APIServerLoadBalancer is one load balancer in front of the API server.
type APIServerLoadBalancer struct {
	// private or public.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	// +required
	EndpointType string `json:"endpointType"`

	// An existing load balancer. Unset, any of this type will do, and ACK makes one if there is none.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	LoadBalancerID *string `json:"loadBalancerID,omitempty"`
}

// RRSAConfig is the switch of RAM Roles for Service Accounts.
type RRSAConfig struct {
	// Whether it is on. A change restarts the control plane. The issuer and ARN appear in status.rrsaConfig.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`
}
