package fields

import (
	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// poolToWire converts settings that settlePool has prepared, so scripts are in base64 already.
func poolToWire(s v1alpha1.PoolSettings) wire.NodePool {
	return wire.NodePool{
		Info:               wire.PoolInfo{Name: s.Name, Type: s.Type, ResourceGroupID: s.ResourceGroupID},
		ScalingGroup:       scalingGroupToWire(s.ScalingGroup),
		AutoScaling:        wire.AutoScaling(s.AutoScaling),
		KubernetesConfig:   kubernetesConfigToWire(s.KubernetesConfig),
		Management:         managementToWire(s.Management),
		NodeConfig:         nodeConfigToWire(s.NodeConfig),
		NodeComponents:     convertEach(s.NodeComponents, nodeComponentToWire),
		TEEConfig:          wire.TEEConfig(s.TEEConfig),
		AutoMode:           wire.PoolAutoMode(s.AutoMode),
		EFLONodeGroup:      wire.EFLONodeGroup(s.EFLONodeGroup),
		HostNetwork:        s.HostNetwork,
		Intranet:           s.Intranet,
		InterconnectMode:   s.InterconnectMode,
		InterconnectConfig: wire.InterconnectConfig(s.InterconnectConfig),
		MaxNodes:           s.MaxNodes,
	}
}

func scalingGroupToWire(s v1alpha1.ScalingGroup) wire.ScalingGroup {
	return wire.ScalingGroup{
		DesiredSize:                         s.DesiredSize,
		InstanceTypes:                       s.InstanceTypes,
		InstancePatterns:                    convertEach(s.InstancePatterns, instancePatternToWire),
		EnableHighDensityMode:               s.EnableHighDensityMode,
		CPUOptions:                          wire.CPUOptions(s.CPUOptions),
		VSwitchIDs:                          s.VSwitchIDs,
		MultiAZPolicy:                       s.MultiAZPolicy,
		DeploymentsetID:                     s.DeploymentsetID,
		ScalingPolicy:                       s.ScalingPolicy,
		InstanceChargeType:                  s.InstanceChargeType,
		Period:                              s.Period,
		PeriodUnit:                          s.PeriodUnit,
		AutoRenew:                           s.AutoRenew,
		AutoRenewPeriod:                     s.AutoRenewPeriod,
		SpotStrategy:                        s.SpotStrategy,
		SpotPriceLimit:                      convertEach(s.SpotPriceLimit, spotPriceLimitToWire),
		SpotInstancePools:                   s.SpotInstancePools,
		SpotInstanceRemedy:                  s.SpotInstanceRemedy,
		OnDemandBaseCapacity:                s.OnDemandBaseCapacity,
		OnDemandPercentageAboveBaseCapacity: s.OnDemandPercentageAboveBaseCapacity,
		CompensateWithOnDemand:              s.CompensateWithOnDemand,
		PrivatePoolOptions:                  wire.PrivatePoolOptions(s.PrivatePoolOptions),
		ResourcePoolOptions:                 wire.ResourcePoolOptions(s.ResourcePoolOptions),
		ImageType:                           s.ImageType,
		ImageID:                             s.ImageID,
		Platform:                            s.Platform,
		SystemDiskCategory:                  s.SystemDiskCategory,
		SystemDiskCategories:                s.SystemDiskCategories,
		SystemDiskSize:                      s.SystemDiskSize,
		SystemDiskPerformanceLevel:          s.SystemDiskPerformanceLevel,
		SystemDiskProvisionedIOPS:           s.SystemDiskProvisionedIOPS,
		SystemDiskBurstingEnabled:           s.SystemDiskBurstingEnabled,
		SystemDiskEncrypted:                 s.SystemDiskEncrypted,
		SystemDiskEncryptAlgorithm:          s.SystemDiskEncryptAlgorithm,
		SystemDiskKMSKeyID:                  s.SystemDiskKMSKeyID,
		SystemDiskSnapshotPolicyID:          s.SystemDiskSnapshotPolicyID,
		DataDisks:                           convertEach(s.DataDisks, dataDiskToWire),
		DiskInit:                            convertEach(s.DiskInit, diskInitToWire),
		KeyPair:                             s.KeyPair,
		LoginAsNonRoot:                      s.LoginAsNonRoot,
		SecurityGroupIDs:                    s.SecurityGroupIDs,
		SecurityGroupID:                     s.SecurityGroupID,
		SecurityHardeningOS:                 s.SecurityHardeningOS,
		CISEnabled:                          s.CISEnabled,
		SOCEnabled:                          s.SOCEnabled,
		RAMRoleName:                         s.RAMRoleName,
		InstanceMetadataOptions:             wire.InstanceMetadataOptions(s.InstanceMetadataOptions),
		InternetChargeType:                  s.InternetChargeType,
		InternetMaxBandwidthOut:             s.InternetMaxBandwidthOut,
		RDSInstances:                        s.RDSInstances,
		Tags:                                mapToPairs(s.Tags),
	}
}

func spotPriceLimitToWire(s v1alpha1.SpotPriceLimit) wire.SpotPriceLimit {
	return wire.SpotPriceLimit{
		InstanceType: s.InstanceType,
		PriceLimit:   textToWire(s.PriceLimit),
	}
}

func instancePatternToWire(s v1alpha1.InstancePattern) wire.InstancePattern {
	return wire.InstancePattern{
		Cores:                              s.Cores,
		Core:                               s.Core,
		MinCPUCores:                        s.MinCPUCores,
		MaxCPUCores:                        s.MaxCPUCores,
		Memory:                             decimalToWire(s.Memory),
		MinMemorySize:                      decimalToWire(s.MinMemorySize),
		MaxMemorySize:                      decimalToWire(s.MaxMemorySize),
		CPUArchitectures:                   s.CPUArchitectures,
		Architectures:                      s.Architectures,
		InstanceFamilyLevel:                s.InstanceFamilyLevel,
		InstanceCategories:                 s.InstanceCategories,
		InstanceTypeFamilies:               s.InstanceTypeFamilies,
		ExcludedInstanceTypes:              s.ExcludedInstanceTypes,
		MaximumGPUAmount:                   s.MaximumGPUAmount,
		MinimumENIQuantity:                 s.MinimumENIQuantity,
		MinimumENIPrivateIPAddressQuantity: s.MinimumENIPrivateIPAddressQuantity,
		MinimumENIIPv6AddressQuantity:      s.MinimumENIIPv6AddressQuantity,
		BurstPerformanceOption:             s.BurstPerformanceOption,
		MaxPrice:                           decimalToWire(s.MaxPrice),
	}
}

func dataDiskToWire(s v1alpha1.DataDisk) wire.DataDisk {
	return wire.DataDisk{
		Category:             s.Category,
		Size:                 s.Size,
		PerformanceLevel:     s.PerformanceLevel,
		ProvisionedIOPS:      s.ProvisionedIOPS,
		BurstingEnabled:      s.BurstingEnabled,
		Encrypted:            boolToText(s.Encrypted),
		KMSKeyID:             s.KMSKeyID,
		SnapshotID:           s.SnapshotID,
		AutoSnapshotPolicyID: s.AutoSnapshotPolicyID,
		DiskName:             s.DiskName,
		Device:               s.Device,
		AutoFormat:           s.AutoFormat,
		FileSystem:           s.FileSystem,
		MountTarget:          s.MountTarget,
	}
}

func diskInitToWire(s v1alpha1.DiskInit) wire.DiskInit { return wire.DiskInit(s) }

func kubernetesConfigToWire(s v1alpha1.KubernetesConfig) wire.KubernetesConfig {
	return wire.KubernetesConfig{
		Labels:         mapToPairs(s.Labels),
		Taints:         convertEach(s.Taints, taintToWire),
		Unschedulable:  s.Unschedulable,
		Runtime:        s.Runtime,
		RuntimeVersion: s.RuntimeVersion,
		CPUPolicy:      s.CPUPolicy,
		CMSEnabled:     s.CMSEnabled,
		NodeNameMode:   s.NodeNameMode,
		UserData:       s.UserData,
		PreUserData:    s.PreUserData,
	}
}

func taintToWire(s v1alpha1.Taint) wire.Taint { return wire.Taint(s) }

func managementToWire(s v1alpha1.Management) wire.Management {
	return wire.Management{
		Enable:             s.Enable,
		AutoRepair:         s.AutoRepair,
		AutoRepairPolicy:   autoRepairPolicyToWire(s.AutoRepairPolicy),
		AutoFaultDiagnosis: s.AutoFaultDiagnosis,
		AutoUpgrade:        s.AutoUpgrade,
		AutoUpgradePolicy:  wire.AutoUpgradePolicy(s.AutoUpgradePolicy),
		AutoVulFix:         s.AutoVulFix,
		AutoVulFixPolicy:   wire.AutoVulFixPolicy(s.AutoVulFixPolicy),
		DriftEnabled:       s.DriftEnabled,
		UpgradeConfig:      wire.UpgradeConfig(s.UpgradeConfig),
	}
}

func autoRepairPolicyToWire(s v1alpha1.AutoRepairPolicy) wire.AutoRepairPolicy {
	return wire.AutoRepairPolicy{
		RestartNode:                s.RestartNode,
		ApprovalRequired:           s.ApprovalRequired,
		MaxParallelRepairingNodes:  textToWire(s.MaxParallelRepairingNodes),
		MaxUnhealthyNodesThreshold: textToWire(s.MaxUnhealthyNodesThreshold),
		AutoRepairPolicyID:         s.AutoRepairPolicyID,
	}
}

func nodeConfigToWire(s v1alpha1.NodeConfig) wire.NodeConfig {
	return wire.NodeConfig{
		KubeletConfiguration: kubeletConfigurationToWire(s.KubeletConfiguration),
		ContainerdConfig:     wire.ContainerdConfig(s.ContainerdConfig),
		NodeOSConfig:         nodeOSConfigToWire(s.NodeOSConfig),
	}
}

func nodeOSConfigToWire(s v1alpha1.NodeOSConfig) wire.NodeOSConfig {
	return wire.NodeOSConfig{
		Sysctl:   textsToWire(s.Sysctl),
		Hugepage: wire.Hugepage(s.Hugepage),
	}
}

func nodeComponentToWire(s v1alpha1.NodeComponent) wire.NodeComponent {
	return wire.NodeComponent{
		Name:    s.Name,
		Version: s.Version,
		Config:  componentConfigToWire(s.Config),
	}
}

func componentConfigToWire(s v1alpha1.ComponentConfig) wire.ComponentConfig {
	return wire.ComponentConfig{
		CustomConfig: rawsToWire(s.CustomConfig),
		Envs:         convertEach(s.Envs, componentEnvToWire),
	}
}

func componentEnvToWire(s v1alpha1.ComponentEnv) wire.ComponentEnv { return wire.ComponentEnv(s) }

func kubeletConfigurationToWire(s v1alpha1.KubeletConfiguration) wire.KubeletConfiguration {
	return wire.KubeletConfiguration{
		MaxPods:                     s.MaxPods,
		PodPidsLimit:                s.PodPidsLimit,
		KubeReserved:                textsToWire(s.KubeReserved),
		SystemReserved:              textsToWire(s.SystemReserved),
		ReservedMemory:              convertEach(s.ReservedMemory, memoryReservationToWire),
		EvictionHard:                textsToWire(s.EvictionHard),
		EvictionSoft:                textsToWire(s.EvictionSoft),
		EvictionSoftGracePeriod:     textsToWire(s.EvictionSoftGracePeriod),
		CPUManagerPolicy:            s.CPUManagerPolicy,
		CPUCFSQuota:                 s.CPUCFSQuota,
		CPUCFSQuotaPeriod:           s.CPUCFSQuotaPeriod,
		MemoryManagerPolicy:         s.MemoryManagerPolicy,
		TopologyManagerPolicy:       s.TopologyManagerPolicy,
		ImageGCHighThresholdPercent: s.ImageGCHighThresholdPercent,
		ImageGCLowThresholdPercent:  s.ImageGCLowThresholdPercent,
		SerializeImagePulls:         s.SerializeImagePulls,
		RegistryPullQPS:             s.RegistryPullQPS,
		RegistryBurst:               s.RegistryBurst,
		EventRecordQPS:              s.EventRecordQPS,
		EventBurst:                  s.EventBurst,
		KubeAPIQPS:                  s.KubeAPIQPS,
		KubeAPIBurst:                s.KubeAPIBurst,
		ContainerLogMaxSize:         s.ContainerLogMaxSize,
		ContainerLogMaxFiles:        s.ContainerLogMaxFiles,
		ContainerLogMaxWorkers:      s.ContainerLogMaxWorkers,
		ContainerLogMonitorInterval: s.ContainerLogMonitorInterval,
		ClusterDNS:                  s.ClusterDNS,
		AllowedUnsafeSysctls:        s.AllowedUnsafeSysctls,
		FeatureGates:                s.FeatureGates,
		ReadOnlyPort:                s.ReadOnlyPort,
		ServerTLSBootstrap:          s.ServerTLSBootstrap,
		Tracing:                     wire.KubeletTracing(s.Tracing),
	}
}

func memoryReservationToWire(s v1alpha1.MemoryReservation) wire.MemoryReservation {
	return wire.MemoryReservation{
		NUMANode: s.NUMANode,
		Limits:   textsToWire(s.Limits),
	}
}
