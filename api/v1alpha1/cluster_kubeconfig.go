package v1alpha1

// KubeconfigEndpoint selects the address of the API server.
// +kubebuilder:validation:Enum=Private;Public
type KubeconfigEndpoint string

// The endpoints.
const (
	EndpointPrivate KubeconfigEndpoint = "Private"
	EndpointPublic  KubeconfigEndpoint = "Public"
)

// Kubeconfig asks for Secrets that give access to the cluster.
type Kubeconfig struct {
	// Name of the Secret, which Flux and Cluster API can read. The default is the object's name plus -kubeconfig.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	SecretName string `json:"secretName,omitempty"`

	// Name of a second Secret in Argo CD's cluster format. Unset, none is published.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	ArgoCDSecretName string `json:"argoCDSecretName,omitempty"`

	// The address to use. Unset, it is the public one if the cluster has one, else the private one.
	// +optional
	Endpoint KubeconfigEndpoint `json:"endpoint,omitempty"`

	// How long each certificate lasts, in minutes. It is renewed at half life. The default is 480.
	// +kubebuilder:validation:Minimum=15
	// +kubebuilder:validation:Maximum=4320
	// +optional
	LifetimeMinutes int32 `json:"lifetimeMinutes,omitempty"`
}
