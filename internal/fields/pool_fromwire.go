package fields

import (
	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// poolFromWire puts a pool in the spec's shape, field for field. foundPool evens out ACK's variations.
func poolFromWire(w wire.NodePool) v1alpha1.PoolSettings {
	return v1alpha1.PoolSettings{
		Name:               w.Info.Name,
		Type:               w.Info.Type,
		ResourceGroupID:    w.Info.ResourceGroupID,
		ScalingGroup:       scalingGroupFromWire(w.ScalingGroup),
		AutoScaling:        v1alpha1.AutoScaling(w.AutoScaling),
		KubernetesConfig:   kubernetesConfigFromWire(w.KubernetesConfig),
		Management:         managementFromWire(w.Management),
		NodeConfig:         nodeConfigFromWire(w.NodeConfig),
		NodeComponents:     convertEach(w.NodeComponents, nodeComponentFromWire),
		TEEConfig:          v1alpha1.TEEConfig(w.TEEConfig),
		AutoMode:           v1alpha1.PoolAutoMode(w.AutoMode),
		EFLONodeGroup:      v1alpha1.EFLONodeGroup(w.EFLONodeGroup),
		HostNetwork:        w.HostNetwork,
		Intranet:           w.Intranet,
		InterconnectMode:   w.InterconnectMode,
		InterconnectConfig: v1alpha1.InterconnectConfig(w.InterconnectConfig),
		MaxNodes:           w.MaxNodes,
	}
}

func scalingGroupFromWire(w wire.ScalingGroup) v1alpha1.ScalingGroup {
	return v1alpha1.ScalingGroup{
		DesiredSize:                         w.DesiredSize,
		InstanceTypes:                       w.InstanceTypes,
		InstancePatterns:                    convertEach(w.InstancePatterns, instancePatternFromWire),
		EnableHighDensityMode:               w.EnableHighDensityMode,
		CPUOptions:                          v1alpha1.CPUOptions(w.CPUOptions),
		VSwitchIDs:                          w.VSwitchIDs,
		MultiAZPolicy:                       w.MultiAZPolicy,
		DeploymentsetID:                     w.DeploymentsetID,
		ScalingPolicy:                       w.ScalingPolicy,
		InstanceChargeType:                  w.InstanceChargeType,
		Period:                              w.Period,
		PeriodUnit:                          w.PeriodUnit,
		AutoRenew:                           w.AutoRenew,
		AutoRenewPeriod:                     w.AutoRenewPeriod,
		SpotStrategy:                        w.SpotStrategy,
		SpotPriceLimit:                      convertEach(w.SpotPriceLimit, spotPriceLimitFromWire),
		SpotInstancePools:                   w.SpotInstancePools,
		SpotInstanceRemedy:                  w.SpotInstanceRemedy,
		OnDemandBaseCapacity:                w.OnDemandBaseCapacity,
		OnDemandPercentageAboveBaseCapacity: w.OnDemandPercentageAboveBaseCapacity,
		CompensateWithOnDemand:              w.CompensateWithOnDemand,
		PrivatePoolOptions:                  v1alpha1.PrivatePoolOptions(w.PrivatePoolOptions),
		ResourcePoolOptions:                 v1alpha1.ResourcePoolOptions(w.ResourcePoolOptions),
		ImageType:                           w.ImageType,
		ImageID:                             w.ImageID,
		Platform:                            w.Platform,
		SystemDiskCategory:                  w.SystemDiskCategory,
		SystemDiskCategories:                w.SystemDiskCategories,
		SystemDiskSize:                      w.SystemDiskSize,
		SystemDiskPerformanceLevel:          w.SystemDiskPerformanceLevel,
		SystemDiskProvisionedIOPS:           w.SystemDiskProvisionedIOPS,
		SystemDiskBurstingEnabled:           w.SystemDiskBurstingEnabled,
		SystemDiskEncrypted:                 w.SystemDiskEncrypted,
		SystemDiskEncryptAlgorithm:          w.SystemDiskEncryptAlgorithm,
		SystemDiskKMSKeyID:                  w.SystemDiskKMSKeyID,
		SystemDiskSnapshotPolicyID:          w.SystemDiskSnapshotPolicyID,
		DataDisks:                           convertEach(w.DataDisks, dataDiskFromWire),
		DiskInit:                            convertEach(w.DiskInit, diskInitFromWire),
		KeyPair:                             w.KeyPair,
		LoginAsNonRoot:                      w.LoginAsNonRoot,
		SecurityGroupIDs:                    w.SecurityGroupIDs,
		SecurityGroupID:                     w.SecurityGroupID,
		SecurityHardeningOS:                 w.SecurityHardeningOS,
		CISEnabled:                          w.CISEnabled,
		SOCEnabled:                          w.SOCEnabled,
		RAMRoleName:                         w.RAMRoleName,
		InstanceMetadataOptions:             v1alpha1.InstanceMetadataOptions(w.InstanceMetadataOptions),
		InternetChargeType:                  w.InternetChargeType,
		InternetMaxBandwidthOut:             w.InternetMaxBandwidthOut,
		RDSInstances:                        w.RDSInstances,
		Tags:                                pairsToMap[v1alpha1.TagValue](w.Tags),
	}
}

func spotPriceLimitFromWire(w wire.SpotPriceLimit) v1alpha1.SpotPriceLimit {
	return v1alpha1.SpotPriceLimit{
		InstanceType: w.InstanceType,
		PriceLimit:   priceFromWire(w.PriceLimit),
	}
}

func instancePatternFromWire(w wire.InstancePattern) v1alpha1.InstancePattern {
	return v1alpha1.InstancePattern{
		Cores:                              w.Cores,
		Core:                               w.Core,
		MinCPUCores:                        w.MinCPUCores,
		MaxCPUCores:                        w.MaxCPUCores,
		Memory:                             decimalFromWire(w.Memory),
		MinMemorySize:                      decimalFromWire(w.MinMemorySize),
		MaxMemorySize:                      decimalFromWire(w.MaxMemorySize),
		CPUArchitectures:                   w.CPUArchitectures,
		Architectures:                      w.Architectures,
		InstanceFamilyLevel:                w.InstanceFamilyLevel,
		InstanceCategories:                 w.InstanceCategories,
		InstanceTypeFamilies:               w.InstanceTypeFamilies,
		ExcludedInstanceTypes:              w.ExcludedInstanceTypes,
		MaximumGPUAmount:                   w.MaximumGPUAmount,
		MinimumENIQuantity:                 w.MinimumENIQuantity,
		MinimumENIPrivateIPAddressQuantity: w.MinimumENIPrivateIPAddressQuantity,
		MinimumENIIPv6AddressQuantity:      w.MinimumENIIPv6AddressQuantity,
		BurstPerformanceOption:             w.BurstPerformanceOption,
		MaxPrice:                           decimalFromWire(w.MaxPrice),
	}
}

func dataDiskFromWire(w wire.DataDisk) v1alpha1.DataDisk {
	return v1alpha1.DataDisk{
		Category:             w.Category,
		Size:                 w.Size,
		PerformanceLevel:     w.PerformanceLevel,
		ProvisionedIOPS:      w.ProvisionedIOPS,
		BurstingEnabled:      w.BurstingEnabled,
		Encrypted:            boolFromText(w.Encrypted),
		KMSKeyID:             w.KMSKeyID,
		SnapshotID:           w.SnapshotID,
		AutoSnapshotPolicyID: w.AutoSnapshotPolicyID,
		DiskName:             w.DiskName,
		Device:               w.Device,
		AutoFormat:           w.AutoFormat,
		FileSystem:           w.FileSystem,
		MountTarget:          w.MountTarget,
	}
}

func diskInitFromWire(w wire.DiskInit) v1alpha1.DiskInit { return v1alpha1.DiskInit(w) }

func kubernetesConfigFromWire(w wire.KubernetesConfig) v1alpha1.KubernetesConfig {
	return v1alpha1.KubernetesConfig{
		Labels:         pairsToMap[v1alpha1.LabelValue](w.Labels),
		Taints:         convertEach(w.Taints, taintFromWire),
		Unschedulable:  w.Unschedulable,
		Runtime:        w.Runtime,
		RuntimeVersion: w.RuntimeVersion,
		CPUPolicy:      w.CPUPolicy,
		CMSEnabled:     w.CMSEnabled,
		NodeNameMode:   w.NodeNameMode,
		UserData:       w.UserData,
		PreUserData:    w.PreUserData,
	}
}

func taintFromWire(w wire.Taint) v1alpha1.Taint { return v1alpha1.Taint(w) }

func managementFromWire(w wire.Management) v1alpha1.Management {
	return v1alpha1.Management{
		Enable:             w.Enable,
		AutoRepair:         w.AutoRepair,
		AutoRepairPolicy:   autoRepairPolicyFromWire(w.AutoRepairPolicy),
		AutoFaultDiagnosis: w.AutoFaultDiagnosis,
		AutoUpgrade:        w.AutoUpgrade,
		AutoUpgradePolicy:  v1alpha1.AutoUpgradePolicy(w.AutoUpgradePolicy),
		AutoVulFix:         w.AutoVulFix,
		AutoVulFixPolicy:   v1alpha1.AutoVulFixPolicy(w.AutoVulFixPolicy),
		DriftEnabled:       w.DriftEnabled,
		UpgradeConfig:      v1alpha1.UpgradeConfig(w.UpgradeConfig),
	}
}

func autoRepairPolicyFromWire(w wire.AutoRepairPolicy) v1alpha1.AutoRepairPolicy {
	return v1alpha1.AutoRepairPolicy{
		RestartNode:                w.RestartNode,
		ApprovalRequired:           w.ApprovalRequired,
		MaxParallelRepairingNodes:  textFromWire(w.MaxParallelRepairingNodes),
		MaxUnhealthyNodesThreshold: textFromWire(w.MaxUnhealthyNodesThreshold),
		AutoRepairPolicyID:         w.AutoRepairPolicyID,
	}
}

func nodeConfigFromWire(w wire.NodeConfig) v1alpha1.NodeConfig {
	return v1alpha1.NodeConfig{
		KubeletConfiguration: kubeletConfigurationFromWire(w.KubeletConfiguration),
		ContainerdConfig:     v1alpha1.ContainerdConfig(w.ContainerdConfig),
		NodeOSConfig:         nodeOSConfigFromWire(w.NodeOSConfig),
	}
}

func nodeOSConfigFromWire(w wire.NodeOSConfig) v1alpha1.NodeOSConfig {
	return v1alpha1.NodeOSConfig{
		Sysctl:   textsFromWire(w.Sysctl),
		Hugepage: v1alpha1.Hugepage(w.Hugepage),
	}
}

func nodeComponentFromWire(w wire.NodeComponent) v1alpha1.NodeComponent {
	return v1alpha1.NodeComponent{
		Name:    w.Name,
		Version: w.Version,
		Config:  componentConfigFromWire(w.Config),
	}
}

func componentConfigFromWire(w wire.ComponentConfig) v1alpha1.ComponentConfig {
	return v1alpha1.ComponentConfig{
		CustomConfig: rawsFromWire(w.CustomConfig),
		Envs:         convertEach(w.Envs, componentEnvFromWire),
	}
}

func componentEnvFromWire(w wire.ComponentEnv) v1alpha1.ComponentEnv { return v1alpha1.ComponentEnv(w) }

func kubeletConfigurationFromWire(w wire.KubeletConfiguration) v1alpha1.KubeletConfiguration {
	return v1alpha1.KubeletConfiguration{
		MaxPods:                     w.MaxPods,
		PodPidsLimit:                w.PodPidsLimit,
		KubeReserved:                textsFromWire(w.KubeReserved),
		SystemReserved:              textsFromWire(w.SystemReserved),
		ReservedMemory:              convertEach(w.ReservedMemory, memoryReservationFromWire),
		EvictionHard:                textsFromWire(w.EvictionHard),
		EvictionSoft:                textsFromWire(w.EvictionSoft),
		EvictionSoftGracePeriod:     textsFromWire(w.EvictionSoftGracePeriod),
		CPUManagerPolicy:            w.CPUManagerPolicy,
		CPUCFSQuota:                 w.CPUCFSQuota,
		CPUCFSQuotaPeriod:           w.CPUCFSQuotaPeriod,
		MemoryManagerPolicy:         w.MemoryManagerPolicy,
		TopologyManagerPolicy:       w.TopologyManagerPolicy,
		ImageGCHighThresholdPercent: w.ImageGCHighThresholdPercent,
		ImageGCLowThresholdPercent:  w.ImageGCLowThresholdPercent,
		SerializeImagePulls:         w.SerializeImagePulls,
		RegistryPullQPS:             w.RegistryPullQPS,
		RegistryBurst:               w.RegistryBurst,
		EventRecordQPS:              w.EventRecordQPS,
		EventBurst:                  w.EventBurst,
		KubeAPIQPS:                  w.KubeAPIQPS,
		KubeAPIBurst:                w.KubeAPIBurst,
		ContainerLogMaxSize:         w.ContainerLogMaxSize,
		ContainerLogMaxFiles:        w.ContainerLogMaxFiles,
		ContainerLogMaxWorkers:      w.ContainerLogMaxWorkers,
		ContainerLogMonitorInterval: w.ContainerLogMonitorInterval,
		ClusterDNS:                  w.ClusterDNS,
		AllowedUnsafeSysctls:        w.AllowedUnsafeSysctls,
		FeatureGates:                w.FeatureGates,
		ReadOnlyPort:                w.ReadOnlyPort,
		ServerTLSBootstrap:          w.ServerTLSBootstrap,
		Tracing:                     v1alpha1.KubeletTracing(w.Tracing),
	}
}

func memoryReservationFromWire(w wire.MemoryReservation) v1alpha1.MemoryReservation {
	return v1alpha1.MemoryReservation{
		NUMANode: w.NUMANode,
		Limits:   textsFromWire(w.Limits),
	}
}
