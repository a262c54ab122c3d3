package readiness

// platformProjects are those for secrets, identity, policy and monitoring.
func platformProjects() []project {
	const scalePath = "status.scale.statusReplicas"
	podsReady := onField(scalePath, allCounted(object.safeText(scalePath)), "counts all as ready")
	// A DaemonSet may match no node.
	podsMissing := allOf(
		fieldIs(scalePath, "0/0"), negated(fieldIs("spec.mode", "daemonset", "sidecar"), ""),
		onField("spec.replicas", less(constant[int64](0), wanted), "")).described("it wants Pods and has none")

	synchronized := []string{
		"DashboardSynchronized", "DatasourceSynchronized", "FolderSynchronized", "AlertGroupSynchronized", "ContactPointSynchronized",
		"NotificationPolicySynchronized", "NotificationTemplateSynchronized", "MuteTimingSynchronized", "LibraryPanelSynchronized",
	}
	// Older operators write no conditions, and a hash once they have applied the object.
	appliedWithoutConditions := allOf(negated(listFilled(conditionsPath), "it has no conditions"), anyOf(fieldSet("status.hash"), fieldSet("status.uid")))

	return []project{
		{"External Secrets", "external-secrets.io", []kindRule{
			{kinds: "ExternalSecret PushSecret SecretStore ClusterSecretStore", ready: hasReady},
			// Older operators leave earlier conditions in place.
			{kinds: "ClusterExternalSecret ClusterPushSecret", unless: listFilled("status.failedNamespaces"), ready: hasReady},
		}},
		{"External Secrets", "generators.external-secrets.io", []kindRule{{}}},
		{"Grafana", "grafana.integreatly.org", []kindRule{
			{
				kinds: "Grafana", idle: flagIs("spec.suspend", true), unless: notTrue("GrafanaReady"),
				ready: allOf(fieldIs("status.stage", "complete"), fieldIs("status.stageStatus", "success")),
			},
			{
				kinds: "GrafanaDashboard GrafanaDatasource GrafanaFolder GrafanaAlertRuleGroup GrafanaContactPoint GrafanaNotificationPolicy " +
					"GrafanaNotificationTemplate GrafanaMuteTiming GrafanaLibraryPanel",
				idle:   flagIs("spec.suspend", true),
				unless: anyOf(isTrue("InvalidSpec", "NoMatchingInstance"), flagIs("status.NoMatchingInstances", true), fieldSet("status.lastMessage")),
				ready:  anyOf(isTrue(synchronized...).described("its `…Synchronized` condition"), appliedWithoutConditions),
			},
		}},
		{"Harbor", "goharbor.io", []kindRule{{kinds: "HarborCluster", ready: fieldIs("status.status", "healthy")}}},
		{"Keycloak", "k8s.keycloak.org", []kindRule{
			{kinds: "Keycloak", unless: isTrue("HasErrors", "RollingUpdate"), ready: hasReady},
			{kinds: "KeycloakRealmImport", unless: isTrue("HasErrors"), ready: isTrue("Done")},
		}},
		{"Kyverno", "kyverno.io", []kindRule{
			{kinds: "Policy ClusterPolicy", unless: notTrue("Ready"), ready: anyOf(hasReady, flagIs("status.ready", true))},
			{kinds: "PolicyException CleanupPolicy ClusterCleanupPolicy GlobalContextEntry"},
		}},
		{"Kyverno", "policies.kyverno.io", []kindRule{
			{kinds: "ValidatingPolicy MutatingPolicy ImageValidatingPolicy", ready: flagIs("status.conditionStatus.ready", true)},
		}},
		{"OpenTelemetry", "opentelemetry.io", []kindRule{
			{
				kinds: "OpenTelemetryCollector", idle: fieldIs("spec.managementState", "unmanaged"), unless: podsMissing,
				ready: anyOf(podsReady, allOf(fieldIs("spec.mode", "sidecar"), fieldSet("status.version"))),
			},
			{kinds: "Instrumentation OpAMPBridge TargetAllocator"},
		}},
		{"Ory", "hydra.ory.sh", []kindRule{{kinds: "OAuth2Client", unless: fieldSet("status.reconciliationError.statusCode"), ready: hasReported}}},
		{"Ory", "oathkeeper.ory.sh", []kindRule{{kinds: "Rule", fails: flagIs("status.validation.valid", false), ready: flagIs("status.validation.valid", true)}}},
		{"Prometheus Operator", "monitoring.coreos.com", []kindRule{
			{kinds: "Prometheus PrometheusAgent Alertmanager ThanosRuler", idle: flagIs("spec.paused", true), unless: notTrue("Reconciled"), ready: isTrue("Available")},
			{kinds: "ServiceMonitor PodMonitor Probe PrometheusRule ScrapeConfig AlertmanagerConfig"},
		}},
		{"Sealed Secrets", "bitnami.com", []kindRule{{kinds: "SealedSecret", ready: isTrue("Synced")}}},
	}
}
