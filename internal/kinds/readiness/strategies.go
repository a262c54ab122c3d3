package readiness

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// The strategies that other packages ask for by name.
var (
	// Exists takes any object for ready that is not being deleted.
	Exists = catalog["exists"].strategy
	// conditions is the default of custom kinds. It stands for the kind's own rule
	// or else the general one, so a rule can be added without changing any digest.
	conditions = catalog["conditions"].strategy
	// RGD waits for KRO to serve a ResourceGraphDefinition's current generation.
	RGD = catalog["rgd"].strategy
	// KROInstance waits for KRO to report an instance's current generation ready.
	KROInstance = catalog["kro-instance"].strategy
)

type entry struct {
	strategy   policy.Strategy
	definition definition
}

// catalog holds the strategies by short name. Plans record ids and revisions,
// so a new revision changes the digests of every instance that uses the strategy.
var catalog = map[string]entry{
	"exists":          firstRevision("exists", definition{}),
	"conditions":      firstRevision("conditions", general),
	"ready-condition": firstRevision("ready-condition", readyCondition),

	"address":             firstRevision("kubernetes.address", address),
	"api-service":         firstRevision("kubernetes.api-service", apiService),
	"bound":               firstRevision("kubernetes.bound", bound),
	"certificate-request": firstRevision("kubernetes.certificate-request", certificateRequest),
	"claim":               firstRevision("kubernetes.claim", pvc),
	"crd":                 firstRevision("kubernetes.crd", crd),
	"daemon-set":          firstRevision("kubernetes.daemon-set", daemonSet),
	"deployment":          firstRevision("kubernetes.deployment", deployment),
	"job":                 firstRevision("kubernetes.job", job),
	"pod":                 firstRevision("kubernetes.pod", pod),
	"replica-set":         firstRevision("kubernetes.replica-set", replicaSet),
	"service":             firstRevision("kubernetes.service", service),
	"stateful-set":        firstRevision("kubernetes.stateful-set", statefulSet),
	"volume":              firstRevision("kubernetes.volume", volume),

	"flux":            firstRevision("flux.reconciled", flux),
	"helm-repository": firstRevision("flux.helm-repository", helmRepository),

	"rgd":          firstRevision("kro.rgd", rgd),
	"kro-instance": firstRevision("kro.instance", kroInstance),
}

func firstRevision(id string, def definition) entry {
	return entry{policy.Strategy{ID: "typekro.readiness." + id, Revision: "1"}, def}
}

// defaults holds short names by KIND.GROUP, or for a whole group by *.GROUP.
var defaults = map[string]string{
	"Node":                  "ready-condition",
	"PersistentVolume":      "volume",
	"PersistentVolumeClaim": "claim",
	"Pod":                   "pod",
	"ReplicationController": "replica-set",
	"Service":               "service",

	"DaemonSet.apps":   "daemon-set",
	"Deployment.apps":  "deployment",
	"ReplicaSet.apps":  "replica-set",
	"StatefulSet.apps": "stateful-set",
	"Job.batch":        "job",

	"APIService.apiregistration.k8s.io":             "api-service",
	"CertificateSigningRequest.certificates.k8s.io": "certificate-request",
	"CustomResourceDefinition.apiextensions.k8s.io": "crd",

	"ResourceGraphDefinition.kro.run": "rgd",
	"*.kro.run":                       "kro-instance",

	"*.helm.toolkit.fluxcd.io":                  "flux",
	"*.image.toolkit.fluxcd.io":                 "flux",
	"*.kustomize.toolkit.fluxcd.io":             "flux",
	"*.source.extensions.fluxcd.io":             "flux",
	"*.source.toolkit.fluxcd.io":                "flux",
	"ExternalArtifact.source.toolkit.fluxcd.io": "conditions",
	"HelmRepository.source.toolkit.fluxcd.io":   "helm-repository",
	"Receiver.notification.toolkit.fluxcd.io":   "flux",
}

// A kind of builtInGroups that has no default is ready when it exists. That goes
// for Ingress, HorizontalPodAutoscaler and PodDisruptionBudget too: their status
// waits on a controller, on metrics or on Pods that a cluster need not have.
var builtInGroups = []string{
	"", "admissionregistration.k8s.io", "apps", "authentication.k8s.io", "authorization.k8s.io", "autoscaling", "batch",
	"certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "extensions",
	"flowcontrol.apiserver.k8s.io", "internal.apiserver.k8s.io", "networking.k8s.io", "node.k8s.io", "policy",
	"rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io", "storagemigration.k8s.io",
}

// Default returns the strategy for a kind whose author names none.
func Default(gk schema.GroupKind) policy.Strategy {
	for _, key := range []string{gk.String(), "*." + gk.Group} {
		if name, ok := defaults[key]; ok {
			return catalog[name].strategy
		}
	}
	if slices.Contains(builtInGroups, gk.Group) {
		return Exists
	}
	return conditions
}

// Known reports whether a kind is judged by what is known of it, and not by the general rule.
func Known(gk schema.GroupKind) bool {
	_, hasRule := ruleFor(gk)
	return hasRule || Default(gk) != conditions
}

// Named returns the strategy that has this short name or id.
func Named(name string) (policy.Strategy, bool) {
	for short, e := range catalog {
		if name == short || name == e.strategy.ID {
			return e.strategy, true
		}
	}
	return policy.Strategy{}, false
}

// Names returns the short names of all strategies, sorted.
func Names() []string { return slices.Sorted(maps.Keys(catalog)) }

func definitionOf(strategy policy.Strategy, gk schema.GroupKind) (definition, bool) {
	if strategy == conditions {
		if known, ok := ruleFor(gk); ok {
			return known, true
		}
	}
	for _, e := range catalog {
		if e.strategy == strategy {
			return e.definition, true
		}
	}
	return definition{}, false
}
