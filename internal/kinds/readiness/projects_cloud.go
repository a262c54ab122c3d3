package readiness

// cloudProjects are those that provision cloud resources, machines and clusters.
func cloudProjects() []project {
	paused := flagIs("spec.paused", true)
	// The v1beta1 contract keeps failureMessage for terminal errors. In v1beta2, Available replaces Ready.
	terminal := anyOf(fieldSet("status.failureMessage"), phase("Failed"))
	allUpdated := negated(onField("status.updatedReplicas", and(object.has("status.updatedReplicas"), less(updated, existing)), ""), "no older replica remains")
	allReady := atLeast("status.readyReplicas", wanted, "`spec.replicas`")
	changing := isTrue("RollingOut", "ScalingUp", "ScalingDown")

	return []project{
		{"AWS Controllers for Kubernetes", "*.services.k8s.aws", []kindRule{
			{fails: isTrue("ACK.Terminal"), unless: anyOf(isTrue("ACK.Recoverable"), notTrue("ACK.ResourceSynced", "Ready")), ready: isTrue("ACK.ResourceSynced", "Ready")},
		}},
		{"Cluster API", "cluster.x-k8s.io", []kindRule{
			{kinds: "Cluster", idle: paused, fails: terminal, unless: changing, ready: allOf(phase("Provisioned"), isTrue("Ready", "Available"))},
			{kinds: "Machine", fails: terminal, unless: notTrue("Ready"), ready: phase("Running")},
			{kinds: "MachineDeployment", idle: paused, fails: terminal, unless: anyOf(changing, notTrue("Ready", "Available")), ready: allOf(phase("Running"), allUpdated)},
			{kinds: "MachinePool", fails: terminal, unless: notTrue("Ready"), ready: phase("Running")},
			{kinds: "MachineSet", fails: terminal, ready: allOf(hasReported, allReady)},
			{kinds: "MachineHealthCheck", ready: allOf(
				anyOf(hasReported, fieldPresent("status.expectedMachines")),
				atLeast("status.currentHealthy", object.count("status.expectedMachines"), "`expectedMachines`"))},
			{kinds: "ClusterClass MachineDrainRule"},
		}},
		{"Cluster API", "addons.cluster.x-k8s.io", []kindRule{
			// With no cluster selected there is no condition.
			{kinds: "ClusterResourceSet", unless: notTrue("ResourcesApplied"), ready: anyOf(isTrue("ResourcesApplied"), hasReported)},
			{kinds: "HelmChartProxy HelmReleaseProxy", ready: hasReady},
		}},
		{"Cluster API", "controlplane.cluster.x-k8s.io", []kindRule{
			{kinds: "KubeadmControlPlane", fails: terminal, unless: anyOf(changing, notTrue("Ready")), ready: allOf(isTrue("Available", "Ready"), allUpdated)},
			{
				kinds: "AWSManagedControlPlane", fails: fieldSet("status.failureMessage"),
				unless: anyOf(isTrue("EKSControlPlaneCreating", "EKSControlPlaneUpdating"), notTrue("Ready")), ready: allOf(flagIs("status.ready", true), hasReady),
			},
		}},
		{"Config Connector", "*.cnrm.cloud.google.com", []kindRule{{ready: hasReady}}},
		{"Config Connector", "core.cnrm.cloud.google.com customize.core.cnrm.cloud.google.com", []kindRule{
			{kinds: "ServiceMapping"},
			{ready: flagIs("status.healthy", true)},
		}},
		{"Crossplane", "*.crossplane.io *.upbound.io", []kindRule{
			{kinds: "ProviderConfig ClusterProviderConfig ProviderConfigUsage ClusterProviderConfigUsage StoreConfig"},
			{idle: falseFor("Synced", "ReconcilePaused"), unless: isFalse("Synced", "LastAsyncOperation"), ready: hasReady},
		}},
		{"Crossplane", "apiextensions.crossplane.io", []kindRule{
			{kinds: "CompositeResourceDefinition", unless: notTrue("Offered"), ready: isTrue("Established")},
			{kinds: "Usage", ready: hasReady},
			{kinds: "ManagedResourceDefinition", idle: fieldIs("spec.state", "Inactive"), ready: isTrue("Established")},
			{},
		}},
		{"Crossplane", "pkg.crossplane.io", []kindRule{
			{kinds: "Provider Configuration Function", ready: allOf(isTrue("Installed"), isTrue("Healthy"))},
			{
				kinds: "ProviderRevision ConfigurationRevision FunctionRevision", idle: fieldIs("spec.desiredState", "Inactive"),
				unless: notTrue("RuntimeHealthy"), ready: isTrue("Healthy", "RevisionHealthy"),
			},
			{},
		}},
		{"Crossplane", "ops.crossplane.io", []kindRule{
			{kinds: "Operation", fails: isFalse("Succeeded"), ready: isTrue("Succeeded")},
			{},
		}},
		{"Crossplane", "stacks.crossplane.io", []kindRule{
			{kinds: "ClusterStackInstall StackInstall", ready: embeddedConditions.isTrue("Ready")},
			{},
		}},
		{"Karpenter", "karpenter.sh karpenter.k8s.aws karpenter.azure.com", []kindRule{
			{kinds: "NodePool NodeClaim EC2NodeClass AKSNodeClass", ready: hasReady},
		}},
		{"KubeVirt", "kubevirt.io", []kindRule{
			{
				kinds: "VirtualMachine", idle: anyOf(flagIs("spec.running", false), fieldIs("spec.runStrategy", "Halted", "Manual"), isTrue("Paused")),
				ready: anyOf(hasReady, flagIs("status.ready", true)),
			},
			{kinds: "VirtualMachineInstance", idle: anyOf(phase("Succeeded"), isTrue("Paused")), fails: phase("Failed"), ready: allOf(phase("Running"), hasReady)},
			{kinds: "VirtualMachineInstanceMigration", fails: phase("Failed"), ready: phase("Succeeded")},
			{kinds: "VirtualMachineInstanceReplicaSet", idle: paused, ready: allReady},
			{kinds: "KubeVirt", unless: isTrue("Progressing", "Degraded"), ready: isTrue("Available")},
		}},
		{"KubeVirt", "cdi.kubevirt.io", []kindRule{
			{kinds: "DataVolume", idle: phase("WaitForFirstConsumer", "PendingPopulation", "Paused"), fails: phase("Failed"), ready: anyOf(phase("Succeeded"), hasReady)},
			{kinds: "DataSource", ready: hasReady},
			{kinds: "DataImportCron", ready: isTrue("UpToDate")},
			{kinds: "CDI", unless: isTrue("Progressing", "Degraded"), ready: isTrue("Available")},
		}},
	}
}
