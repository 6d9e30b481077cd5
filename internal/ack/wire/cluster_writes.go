package wire

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
)

// The calls that change a cluster's settings.
const (
	ActionModifyCluster  = "ModifyCluster"
	ActionMigrateCluster = "MigrateCluster"
	ActionTagCluster     = "ModifyClusterTags"
	ActionSetEncryption  = "UpdateKMSEncryption"
	ActionSetClusterLog  = "UpdateControlPlaneLog"
	ActionSetAuditLog    = "UpdateClusterAuditLogConfig"
)

func clusterRequest(action, method, clusterID string, body any, rest ...string) Request {
	return Request{Action: action, Method: method, Path: append([]string{"clusters", clusterID}, rest...), Body: body}
}

// ClusterCreation is the body of CreateCluster.
type ClusterCreation struct {
	Name               string          `json:"name"`
	RegionID           string          `json:"region_id"`
	ClusterType        string          `json:"cluster_type"`
	KubernetesVersion  string          `json:"kubernetes_version,omitempty"`
	Profile            *string         `json:"profile,omitempty"`
	ClusterSpec        *string         `json:"cluster_spec,omitempty"`
	AutoMode           ClusterAutoMode `json:"auto_mode,omitzero"`
	ResourceGroupID    *string         `json:"resource_group_id,omitempty"`
	Tags               []Tag           `json:"tags,omitzero"`
	Timezone           *string         `json:"timezone,omitempty"`
	DeletionProtection *bool           `json:"deletion_protection,omitempty"`

	VPCID                     *string  `json:"vpcid,omitempty"`
	VSwitchIDs                []string `json:"vswitch_ids,omitzero"`
	ZoneIDs                   []string `json:"zone_ids,omitzero"`
	PodVSwitchIDs             []string `json:"pod_vswitch_ids,omitzero"`
	ContainerCIDR             *string  `json:"container_cidr,omitempty"`
	ServiceCIDR               *string  `json:"service_cidr,omitempty"`
	NodeCIDRMask              string   `json:"node_cidr_mask,omitempty"`
	IPStack                   *string  `json:"ip_stack,omitempty"`
	ProxyMode                 *string  `json:"proxy_mode,omitempty"`
	ClusterDomain             *string  `json:"cluster_domain,omitempty"`
	SecurityGroupID           *string  `json:"security_group_id,omitempty"`
	IsEnterpriseSecurityGroup *bool    `json:"is_enterprise_security_group,omitempty"`
	SNATEntry                 *bool    `json:"snat_entry,omitempty"`

	EndpointPublicAccess  *bool           `json:"endpoint_public_access,omitempty"`
	LoadBalancerID        *string         `json:"load_balancer_id,omitempty"`
	EndpointsConfig       EndpointsConfig `json:"control_plane_endpoints_config,omitzero"`
	ExtraSANs             []string        `json:"extra_sans,omitzero"`
	RRSAConfig            RRSAConfig      `json:"rrsa_config,omitzero"`
	ServiceAccountIssuer  *string         `json:"service_account_issuer,omitempty"`
	APIAudiences          *string         `json:"api_audiences,omitempty"`
	UserCA                *string         `json:"user_ca,omitempty"`
	EncryptionProviderKey *string         `json:"encryption_provider_key,omitempty"`

	MaintenanceWindow  MaintenanceWindow  `json:"maintenance_window,omitzero"`
	OperationPolicy    OperationPolicy    `json:"operation_policy,omitzero"`
	LogComponents      []string           `json:"controlplane_log_components,omitzero"`
	LogProject         *string            `json:"controlplane_log_project,omitempty"`
	LogTTL             *string            `json:"controlplane_log_ttl,omitempty"`
	AuditLogConfig     AuditLogConfig     `json:"audit_log_config,omitzero"`
	Addons             []Addon            `json:"addons,omitzero"`
	ControlPlaneConfig ControlPlaneConfig `json:"control_plane_config,omitzero"`
	SSHFlags           *bool              `json:"ssh_flags,omitempty"`
}

// AuditLogConfig is the audit log as CreateCluster takes it.
type AuditLogConfig struct {
	Enabled        *bool   `json:"enabled,omitempty"`
	SLSProjectName *string `json:"sls_project_name,omitempty"`
}

// CreateCluster creates a cluster without nodes.
func CreateCluster(body ClusterCreation) Request {
	return Request{Action: ActionCreateCluster, Method: http.MethodPost, Path: []string{"clusters"}, Body: body}
}

// ClusterModification is the body of ModifyCluster. What it leaves out stays as it is.
type ClusterModification struct {
	ClusterName         *string             `json:"cluster_name,omitempty"`
	ClusterSpec         *string             `json:"cluster_spec,omitempty"`
	ResourceGroupID     *string             `json:"resource_group_id,omitempty"`
	Timezone            *string             `json:"timezone,omitempty"`
	DeletionProtection  *bool               `json:"deletion_protection,omitempty"`
	VSwitchIDs          []string            `json:"vswitch_ids,omitzero"`
	SecurityGroupID     *string             `json:"security_group_id,omitempty"`
	APIServerEIP        *bool               `json:"api_server_eip,omitempty"`
	APIServerEIPID      *string             `json:"api_server_eip_id,omitempty"`
	EndpointsConfig     EndpointsConfig     `json:"control_plane_endpoints_config,omitzero"`
	CertSANs            CertSANs            `json:"api_server_custom_cert_sans,omitzero"`
	EnableRRSA          *bool               `json:"enable_rrsa,omitempty"`
	MaintenanceWindow   MaintenanceWindow   `json:"maintenance_window,omitzero"`
	OperationPolicy     OperationPolicy     `json:"operation_policy,omitzero"`
	SystemEventsLogging SystemEventsLogging `json:"system_events_logging,omitzero"`
	ControlPlaneConfig  ControlPlaneConfig  `json:"control_plane_config,omitzero"`
}

// CertSANs changes the extra names in the API server's certificate. Action is overwrite or append.
type CertSANs struct {
	Action string   `json:"action"`
	Names  []string `json:"subject_alternative_names"`
}

// SystemEventsLogging sends system events to Log Service.
type SystemEventsLogging struct {
	Enabled        *bool   `json:"enabled,omitempty"`
	LoggingProject *string `json:"logging_project,omitempty"`
}

// ModifyCluster changes a cluster's settings.
func ModifyCluster(clusterID string, body ClusterModification) Request {
	return Request{Action: ActionModifyCluster, Method: http.MethodPut, Path: []string{"api", "v2", "clusters", clusterID}, Body: body}
}

// MigrateCluster moves a Basic cluster to the smallest Pro tier.
func MigrateCluster(clusterID string) Request {
	return clusterRequest(ActionMigrateCluster, http.MethodPost, clusterID, struct{}{}, "migrate")
}

// TagCluster replaces all of a cluster's tags apart from ACK's own.
func TagCluster(clusterID string, tags []Tag) Request {
	return clusterRequest(ActionTagCluster, http.MethodPost, clusterID, tags, "tags")
}

// Encryption is the body of UpdateKMSEncryption.
type Encryption struct {
	Disable  bool    `json:"disable_encryption"`
	KMSKeyID *string `json:"kms_key_id,omitempty"`
}

// SetEncryption changes how a cluster's Secrets are encrypted. It returns no task.
func SetEncryption(clusterID string, body Encryption) Request {
	return clusterRequest(ActionSetEncryption, http.MethodPut, clusterID, body, "kms")
}

// SetClusterLog changes the collection of control plane logs.
func SetClusterLog(clusterID string, body ControlPlaneLog) Request {
	return clusterRequest(ActionSetClusterLog, http.MethodPut, clusterID, body, "controlplanelog")
}

// AuditLogUpdate is the body of UpdateClusterAuditLogConfig.
type AuditLogUpdate struct {
	Disable        bool    `json:"disable"`
	SLSProjectName *string `json:"sls_project_name,omitempty"`
}

// SetAuditLog changes the collection of the audit log.
func SetAuditLog(clusterID string, body AuditLogUpdate) Request {
	return clusterRequest(ActionSetAuditLog, http.MethodPut, clusterID, body, "audit_log")
}

// ClusterDeletion says which of a cluster's resources outlive it.
type ClusterDeletion struct {
	RetainAll *bool
	Retain    []string
	Options   []DeleteOption
}

// DeleteOption is the fate, delete or retain, of one kind of resource.
type DeleteOption struct {
	ResourceType string `json:"resource_type"`
	DeleteMode   string `json:"delete_mode"`
}

// DeleteCluster deletes a cluster with its pools and their nodes.
func DeleteCluster(clusterID string, deletion ClusterDeletion) Request {
	request := clusterRequest(ActionDeleteCluster, http.MethodDelete, clusterID, nil)
	request.Query = url.Values{}
	if deletion.RetainAll != nil {
		request.Query.Set("retain_all_resources", strconv.FormatBool(*deletion.RetainAll))
	}
	setJSONList(request.Query, "retain_resources", deletion.Retain)
	setJSONList(request.Query, "delete_options", deletion.Options)
	return request
}

// setJSONList puts a list into a query as ACK expects it: as one JSON text.
func setJSONList[T string | DeleteOption](query url.Values, key string, items []T) {
	if len(items) > 0 {
		text, _ := json.Marshal(items) // strings always encode
		query.Set(key, string(text))
	}
}
