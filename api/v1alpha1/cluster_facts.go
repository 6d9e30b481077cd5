package v1alpha1

// ClusterFacts are the read-only facts that ACK reports about a cluster.
type ClusterFacts struct {
	// The version that the control plane runs.
	// +optional
	CurrentVersion string `json:"currentVersion,omitempty"`

	// A version that ACK offers as an upgrade.
	// +optional
	NextVersion string `json:"nextVersion,omitempty"`

	// The version that the cluster was created with.
	// +optional
	InitVersion string `json:"initVersion,omitempty"`

	// The number of nodes in all pools.
	// +optional
	NodeCount *int32 `json:"nodeCount,omitempty"`

	// The addresses of the API server.
	// +optional
	Endpoints ClusterEndpoints `json:"endpoints,omitzero"`

	// What a RAM role needs in order to trust service accounts. Present while RRSA is on.
	// +optional
	RRSAConfig RRSAFacts `json:"rrsaConfig,omitzero"`

	// The network plugin, such as Flannel or terway-eniip.
	// +optional
	NetworkPlugin string `json:"networkPlugin,omitempty"`

	// The VPC, also when ACK made it.
	// +optional
	VPCID string `json:"vpcID,omitempty"`

	// The control plane's vSwitches, also when ACK made them.
	// +optional
	// +listType=atomic
	VSwitchIDs []string `json:"vswitchIDs,omitempty"`

	// The security group, also when ACK made it.
	// +optional
	SecurityGroupID string `json:"securityGroupID,omitempty"`

	// The RAM role that nodes have by default.
	// +optional
	WorkerRAMRoleName string `json:"workerRAMRoleName,omitempty"`

	// When the cluster was created, as ACK writes it.
	// +optional
	Created string `json:"created,omitempty"`

	// When ACK last changed the cluster, as ACK writes it.
	// +optional
	Updated string `json:"updated,omitempty"`

	// The zone that older clusters report.
	// +optional
	ZoneID string `json:"zoneID,omitempty"`

	// The kind of network that older clusters report, such as vpc.
	// +optional
	NetworkMode string `json:"networkMode,omitempty"`

	// The Docker version that older clusters report.
	// +optional
	DockerVersion string `json:"dockerVersion,omitempty"`

	// The Ingress load balancer that older clusters report.
	// +optional
	ExternalLoadBalancerID string `json:"externalLoadBalancerID,omitempty"`

	// Whether an older cluster finds Services through PrivateZone.
	// +optional
	PrivateZone bool `json:"privateZone,omitempty"`
}

// ClusterEndpoints are the addresses of an API server.
type ClusterEndpoints struct {
	// Its URL on the internet, if it has one.
	// +optional
	Public string `json:"public,omitempty"`

	// Its URL inside the VPC.
	// +optional
	Private string `json:"private,omitempty"`

	// The load balancers in front of it.
	// +optional
	// +listType=atomic
	LoadBalancers []LoadBalancerFacts `json:"loadBalancers,omitempty"`
}

// LoadBalancerFacts describe a load balancer of the API server.
type LoadBalancerFacts struct {
	// Its id.
	// +optional
	LoadBalancerID string `json:"loadBalancerID,omitempty"`

	// private or public.
	// +optional
	EndpointType string `json:"endpointType,omitempty"`

	// Its address.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`
}

// RRSAFacts describe the cluster's OIDC provider.
type RRSAFacts struct {
	// The issuer URL of service account tokens.
	// +optional
	Issuer string `json:"issuer,omitempty"`

	// The audiences of those tokens, joined by commas.
	// +optional
	Audience string `json:"audience,omitempty"`

	// The name of the provider in RAM.
	// +optional
	OIDCName string `json:"oidcName,omitempty"`

	// The provider's ARN, for a role's trust policy.
	// +optional
	OIDCARN string `json:"oidcARN,omitempty"`

	// Where the signing keys are published.
	// +optional
	JWKSURL string `json:"jwksURL,omitempty"`

	// Where the discovery document is published.
	// +optional
	OpenAPIConfigurationURL string `json:"openAPIConfigurationURL,omitempty"`

	// The longest life of a token, such as 12h.
	// +optional
	MaxOIDCTokenExpiration string `json:"maxOIDCTokenExpiration,omitempty"`
}
