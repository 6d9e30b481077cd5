package wire

// AddonInstance is an installed add-on. Only GetClusterAddonInstance fills Config, which is JSON text.
type AddonInstance struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	State   string `json:"state"`
	Config  string `json:"config"`
}

// ControlPlaneLog is the reply of CheckControlPlaneLogEnable.
type ControlPlaneLog struct {
	Components []string `json:"components,omitzero"`
	LogProject *string  `json:"log_project,omitempty"`
	LogTTL     *string  `json:"log_ttl,omitempty"`
}

// AuditProject is the reply of GetClusterAuditProject.
type AuditProject struct {
	AuditEnabled   bool   `json:"audit_enabled"`
	SLSProjectName string `json:"sls_project_name"`
}

// Kubeconfig is the reply of DescribeClusterUserKubeconfig.
type Kubeconfig struct {
	Config     string `json:"config"`
	Expiration string `json:"expiration"`
}
