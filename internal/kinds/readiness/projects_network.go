package readiness

// networkProjects are those that route traffic, and issue certificates and DNS records.
func networkProjects() []project {
	gatewayConditions := []string{"Accepted", "Programmed", "ResolvedRefs"}
	policy := func(kinds string) kindRule {
		return kindRule{kinds: kinds, unless: ancestorConditions.notTrue(gatewayConditions...), ready: ancestorConditions.isTrue("Accepted")}
	}
	// A proxy and the one that includes it are made in either order, often by two teams.
	awaitsInclusion := ownConditions.where([]string{"Valid"}, and(
		item.hasItem("errors", constant(true)),
		not(item.hasItem("errors", not(among(item.text("reason"), "Orphaned", "IncludeNotFound"))))),
		" has no errors but `Orphaned` and `IncludeNotFound`")

	return []project{
		{"APISIX", "apisix.apache.org", []kindRule{
			{kinds: "ApisixRoute ApisixTls ApisixConsumer ApisixGlobalRule", ready: isTrue("Accepted", "ResourcesAvailable")},
			// These may be reconciled only once a route uses them.
			{unless: isFalse("ResourcesAvailable")},
		}},
		{"cert-manager", "cert-manager.io", []kindRule{
			{kinds: "Certificate", unless: isTrue("Issuing"), ready: hasReady},
			{kinds: "Issuer ClusterIssuer", ready: hasReady},
			{kinds: "CertificateRequest", fails: anyOf(isTrue("Denied", "InvalidRequest"), falseFor("Ready", "Failed", "Denied")), ready: hasReady},
		}},
		{"cert-manager", "acme.cert-manager.io", []kindRule{
			{kinds: "Order Challenge", fails: fieldIs("status.state", "invalid", "expired", "errored"), ready: fieldIs("status.state", "valid")},
		}},
		{"cert-manager", "trust.cert-manager.io", []kindRule{{kinds: "Bundle", ready: isTrue("Synced")}}},
		{"Cilium", "cilium.io", []kindRule{{unless: isTrue("cilium.io/PoolConflict", "cilium.io/ConflictingClusterConfig")}}},
		{"Contour", "projectcontour.io", []kindRule{
			{kinds: "HTTPProxy", idle: anyOf(fieldIs("status.currentStatus", "orphaned"), awaitsInclusion), ready: anyOf(isTrue("Valid"), fieldIs("status.currentStatus", "valid"))},
			{kinds: "ExtensionService", ready: isTrue("Valid")},
			{kinds: "TLSCertificateDelegation ContourConfiguration ContourDeployment"},
		}},
		{"Envoy AI Gateway", "aigateway.envoyproxy.io", []kindRule{
			{kinds: "AIGatewayRoute AIServiceBackend BackendSecurityPolicy MCPRoute", unless: isTrue("NotAccepted"), ready: isTrue("Accepted")},
		}},
		{"Envoy Gateway", "gateway.envoyproxy.io", []kindRule{
			policy("BackendTrafficPolicy ClientTrafficPolicy EnvoyExtensionPolicy EnvoyPatchPolicy SecurityPolicy"),
			{kinds: "Backend EnvoyProxy HTTPRouteFilter"},
		}},
		{"external-dns", "externaldns.k8s.io", []kindRule{{kinds: "DNSEndpoint", ready: hasReported}}},
		{"Gateway API", "gateway.networking.k8s.io gateway.networking.x-k8s.io", []kindRule{
			{kinds: "GatewayClass", ready: isTrue("Accepted")},
			{
				kinds:  "Gateway ListenerSet XListenerSet",
				unless: anyOf(notTrue("Accepted", "ResolvedRefs"), listenerConditions.notTrue(gatewayConditions...), listenerConditions.isTrue("Conflicted")),
				ready:  isTrue("Programmed", "Ready"),
			},
			{kinds: "HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute", unless: parentConditions.notTrue(gatewayConditions...), ready: parentConditions.isTrue("Accepted")},
			policy("BackendTLSPolicy BackendLBPolicy XBackendTrafficPolicy"),
			{kinds: "ReferenceGrant"},
		}},
		{"Istio", "install.istio.io", []kindRule{{kinds: "IstioOperator", ready: fieldIs("status.status", "HEALTHY")}}},
		{"Istio", "networking.istio.io security.istio.io telemetry.istio.io extensions.istio.io", []kindRule{{}}},
		{"Istio", "sailoperator.io", []kindRule{{kinds: "Istio IstioCNI IstioRevision ZTunnel", ready: hasReady}}},
	}
}
