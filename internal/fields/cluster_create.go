package fields

import (
	"cmp"
	"reflect"
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

const maxClusterName = 63

// CreateCluster builds the create call, with the owner tag in it. An empty version leaves the
// choice to ACK. sent lists the values in the call that ACK will never report. What the call cannot
// carry shows up in the first diff.
func CreateCluster(want ClusterWant, region, defaultName, version string) (req wire.Request, sent []Change, problems []Problem) {
	want.Ignore = nil // ignored fields are sent at creation
	c := settleCluster(want)
	s := c.want
	clusterType := cmp.Or(valueOf(s.ClusterType), managedType)
	c.checkMasters(clusterType)
	c.checkCreation(defaultName)
	addons, addonProblems := addonsAtCreation(s)
	if s.APIServerEIPID != nil {
		s.EndpointPublicAccess = nil // or ACK would allocate another address first
	}
	c.unset(s, func(f *field, value reflect.Value) bool {
		return isBlank(value) || withinAny(f.path, c.unknown) ||
			withinAny(f.path, []string{pathEIP, pathEvents, pathScaler, pathEndpoints + ".internalDNSConfig.enabled"})
	})

	log := clusterLogToWire(s)
	body := wire.ClusterCreation{
		Name:               cmp.Or(valueOf(s.Name), defaultName),
		RegionID:           region,
		ClusterType:        clusterType,
		KubernetesVersion:  version,
		Profile:            s.Profile,
		ClusterSpec:        s.ClusterSpec,
		AutoMode:           wire.ClusterAutoMode(s.AutoMode),
		ResourceGroupID:    s.ResourceGroupID,
		Timezone:           s.Timezone,
		DeletionProtection: s.DeletionProtection,

		VPCID:                     s.VPCID,
		VSwitchIDs:                distinct(s.VSwitchIDs),
		ZoneIDs:                   distinct(s.ZoneIDs),
		PodVSwitchIDs:             distinct(s.PodVSwitchIDs),
		ContainerCIDR:             s.ContainerCIDR,
		ServiceCIDR:               s.ServiceCIDR,
		IPStack:                   s.IPStack,
		ProxyMode:                 s.ProxyMode,
		ClusterDomain:             s.ClusterDomain,
		SecurityGroupID:           s.SecurityGroupID,
		IsEnterpriseSecurityGroup: s.IsEnterpriseSecurityGroup,
		SNATEntry:                 s.SNATEntry,

		EndpointPublicAccess:  s.EndpointPublicAccess,
		LoadBalancerID:        s.LoadBalancerID,
		EndpointsConfig:       endpointsToWire(s.ControlPlaneEndpointsConfig, valueOf(s.VPCID)),
		ExtraSANs:             distinct(s.ExtraSANs),
		RRSAConfig:            wire.RRSAConfig{Enabled: s.RRSAConfig.Enabled},
		ServiceAccountIssuer:  s.ServiceAccountIssuer,
		APIAudiences:          reported(strings.Join(commaItems(valueOf(s.APIAudiences)), ",")),
		UserCA:                s.UserCA,
		EncryptionProviderKey: s.EncryptionProviderKey,

		MaintenanceWindow:  windowToWire(s.MaintenanceWindow),
		OperationPolicy:    convert[wire.OperationPolicy](s.OperationPolicy),
		LogComponents:      log.Components,
		LogProject:         log.LogProject,
		LogTTL:             log.LogTTL,
		AuditLogConfig:     wire.AuditLogConfig(s.AuditLogConfig),
		Addons:             addons,
		ControlPlaneConfig: mastersToWire(s.ControlPlaneConfig, want.Secrets),
		SSHFlags:           s.SSHFlags,
	}
	if s.NodeCIDRMask != nil {
		body.NodeCIDRMask = s.NodeCIDRMask.String()
	}
	if tags := clusterTagsToSend(s, nil, want.Owner); len(tags) > 0 {
		body.Tags = tags
	}
	return wire.CreateCluster(body), c.unreadableSent(), append(c.problems, addonProblems...)
}

// checkCreation names what a new cluster lacks, which ACK would refuse in terms of its own keys.
func (c *clusterComparison) checkCreation(defaultName string) {
	s := c.want
	if s.Name == nil && (len(defaultName) > maxClusterName || strings.Contains(defaultName, ".")) {
		c.refuse("name", "is needed, because ACK takes no dots and at most 63 characters in a name")
	}
	switch {
	case s.ZoneIDs != nil && s.VSwitchIDs != nil:
		c.refuse("zoneIDs", "makes new vSwitches, so a new cluster cannot have vswitchIDs too; remove one of them")
	case s.ZoneIDs == nil && (s.VPCID == nil || s.VSwitchIDs == nil):
		c.refuse("vpcID", "and vswitchIDs, or else zoneIDs, are needed to create a cluster; to use an existing one, set clusterID")
	}
}

// clusterTagsToSend leaves the owner tag out when the user's tags take every place.
func clusterTagsToSend(s *v1alpha1.ClusterSettings, found []wire.Tag, owner *string) []wire.Tag {
	if len(s.Tags) >= maxClusterTags {
		owner = new("")
	}
	return tagsToSend(s.Tags, found, owner)
}

// DeleteCluster builds the delete call with the declared delete options.
func DeleteCluster(settings v1alpha1.ClusterSettings, clusterID string) wire.Request {
	return wire.DeleteCluster(clusterID, wire.ClusterDeletion{
		RetainAll: settings.RetainAllResources,
		Retain:    distinct(settings.RetainResources),
		Options:   convertEach(settings.DeleteOptions, func(o v1alpha1.ClusterDeleteOption) wire.DeleteOption { return wire.DeleteOption(o) }),
	})
}
