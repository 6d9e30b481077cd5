package wire

// ClusterAutoMode is a cluster's auto mode switch.
type ClusterAutoMode struct {
	Enable *bool `json:"enable,omitempty"`
}

// EndpointsConfig says how the API server is reached.
type EndpointsConfig struct {
	InternalDNS   InternalDNS    `json:"internal_dns_config,omitzero"`
	LoadBalancers []LoadBalancer `json:"load_balancers_config,omitzero"`
}

// InternalDNS is the API server's private name. CreateCluster does not take Enabled.
type InternalDNS struct {
	Enabled  *bool    `json:"enabled,omitempty"`
	BindVPCs []string `json:"bind_vpcs,omitzero"`
}

// LoadBalancer stands in front of the API server. Endpoint is read only.
type LoadBalancer struct {
	EndpointType   string `json:"endpoint_type,omitempty"`
	LoadBalancerID string `json:"load_balancer_id,omitempty"`
	Endpoint       string `json:"endpoint,omitempty"`
}

// RRSAConfig describes a cluster's OIDC provider. All but Enabled is read only.
type RRSAConfig struct {
	Enabled                 *bool  `json:"enabled,omitempty"`
	Issuer                  string `json:"issuer,omitempty"`
	Audience                string `json:"audience,omitempty"`
	OIDCName                string `json:"oidc_name,omitempty"`
	OIDCARN                 string `json:"oidc_arn,omitempty"`
	JWKSURL                 string `json:"jwks_url,omitempty"`
	OpenAPIConfigurationURL string `json:"open_api_configuration_url,omitempty"`
	MaxOIDCTokenExpiration  string `json:"max_oidc_token_expiration,omitempty"`
}

// MaintenanceWindow is a cluster's weekly time for automatic maintenance.
type MaintenanceWindow struct {
	Enable          *bool   `json:"enable,omitempty"`
	MaintenanceTime *string `json:"maintenance_time,omitempty"`
	Duration        *string `json:"duration,omitempty"`
	WeeklyPeriod    *string `json:"weekly_period,omitempty"`
	Recurrence      *string `json:"recurrence,omitempty"`
}

// OperationPolicy says what ACK does to a cluster by itself.
type OperationPolicy struct {
	ClusterAutoUpgrade ClusterAutoUpgrade `json:"cluster_auto_upgrade,omitzero"`
}

// ClusterAutoUpgrade is the switch and channel of automatic upgrades.
type ClusterAutoUpgrade struct {
	Enabled *bool   `json:"enabled,omitempty"`
	Channel *string `json:"channel,omitempty"`
}

// ControlPlaneMetadataOptions guards the masters' instance metadata.
type ControlPlaneMetadataOptions struct {
	HTTPTokens *string `json:"http_tokens,omitempty"`
}

// ControlPlaneConfig describes the masters of a dedicated cluster. ModifyCluster does not take
// InstanceMetadataOptions, and LoginPassword is never reported.
type ControlPlaneConfig struct {
	InstanceTypes              []string `json:"instance_types,omitzero"`
	Size                       *int32   `json:"size,omitempty"`
	ImageID                    *string  `json:"image_id,omitempty"`
	ImageType                  *string  `json:"image_type,omitempty"`
	Runtime                    *string  `json:"runtime,omitempty"`
	CPUPolicy                  *string  `json:"cpu_policy,omitempty"`
	NodePortRange              *string  `json:"node_port_range,omitempty"`
	DeploymentsetID            *string  `json:"deploymentset_id,omitempty"`
	KeyPair                    *string  `json:"key_pair,omitempty"`
	ChargeType                 *string  `json:"charge_type,omitempty"`
	Period                     *int32   `json:"period,omitempty"`
	PeriodUnit                 *string  `json:"period_unit,omitempty"`
	AutoRenew                  *bool    `json:"auto_renew,omitempty"`
	AutoRenewPeriod            *int32   `json:"auto_renew_period,omitempty"`
	CloudMonitorFlags          *bool    `json:"cloud_monitor_flags,omitempty"`
	SecurityHardeningOS        *bool    `json:"security_hardening_os,omitempty"`
	SOCEnabled                 *bool    `json:"soc_enabled,omitempty"`
	SystemDiskCategory         *string  `json:"system_disk_category,omitempty"`
	SystemDiskSize             *int32   `json:"system_disk_size,omitempty"`
	SystemDiskPerformanceLevel *string  `json:"system_disk_performance_level,omitempty"`
	SystemDiskProvisionedIOPS  *int32   `json:"system_disk_provisioned_iops,omitempty"`
	SystemDiskBurstingEnabled  *bool    `json:"system_disk_bursting_enabled,omitempty"`
	SystemDiskSnapshotPolicyID *string  `json:"system_disk_snapshot_policy_id,omitempty"`

	LoginPassword           *string                     `json:"login_password,omitempty"`
	InstanceMetadataOptions ControlPlaneMetadataOptions `json:"instance_metadata_options,omitzero"`
}
