package implied

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// rule says what some objects look up.
type rule struct {
	// required means that without the order a write is refused, or its object is lost.
	required bool
	// needs prepares a function that returns the objects to be written before a given one.
	needs func(*set) func(object) []object
}

// rules is in order of priority: where two would form a cycle, the later gives way.
var rules = []rule{
	{required: true, needs: each(accountOfToken)},
	{required: true, needs: each(roleOfBinding)},
	{required: true, needs: each(accountOfPods)},
	{required: true, needs: ofPods(priorityClass, "priorityClassName")},
	{required: true, needs: ofPods(runtimeClass, "runtimeClassName")},

	{needs: bindingsOfPods},
	{needs: each(partsOfAggregatedRole)},
	{needs: each(mountsOfPods)},
	{needs: ofPods(kinds.Secret, "imagePullSecrets.*.name")},
	{needs: ofPods(kinds.PVC, "volumes.*.persistentVolumeClaim.claimName")},
	{needs: field(kinds.PVC, "spec.storageClassName", storageClass)},
	{needs: field(kinds.PVC, "spec.volumeName", kinds.PV)},
	{needs: field(kinds.StatefulSet, "spec.volumeClaimTemplates.*.spec.storageClassName", storageClass)},
	{needs: field(ingress, "spec.ingressClassName", ingressClass)},
	{needs: field(admission("ValidatingAdmissionPolicyBinding"), "spec.policyName", admission("ValidatingAdmissionPolicy"))},
	{needs: field(admission("MutatingAdmissionPolicyBinding"), "spec.policyName", admission("MutatingAdmissionPolicy"))},
	{needs: each(targetOfAutoscaler)},
	{needs: each(limitsOfNamespace)},

	{needs: operatorsOfCustomResource},
	{needs: each(backendOfExtension)},
	{needs: extensionsOfCustomResource},
	{needs: interceptedByWebhook},
}

var (
	serviceAccount     = schema.GroupKind{Kind: "ServiceAccount"}
	limitRange         = schema.GroupKind{Kind: "LimitRange"}
	resourceQuota      = schema.GroupKind{Kind: "ResourceQuota"}
	role               = schema.GroupKind{Group: rbacGroup, Kind: "Role"}
	clusterRole        = schema.GroupKind{Group: rbacGroup, Kind: "ClusterRole"}
	roleBinding        = schema.GroupKind{Group: rbacGroup, Kind: "RoleBinding"}
	clusterRoleBinding = schema.GroupKind{Group: rbacGroup, Kind: "ClusterRoleBinding"}
	priorityClass      = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	runtimeClass       = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
	storageClass       = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	ingress            = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	ingressClass       = schema.GroupKind{Group: "networking.k8s.io", Kind: "IngressClass"}
	autoscaler         = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	apiService         = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
)

const rbacGroup = "rbac.authorization.k8s.io"

func admission(kind string) schema.GroupKind {
	return schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: kind}
}

func (r rule) pairs(s *set) []pair {
	var pairs []pair
	needs := r.needs(s)
	for _, o := range s.objects {
		if len(pairs) > maxEdges {
			break
		}
		for _, needed := range needs(o) {
			pairs = append(pairs, pair{needed.id, o.id})
		}
	}
	return pairs
}

// each is for a rule that has nothing to prepare.
func each(needs func(*set, object) []object) func(*set) func(object) []object {
	return func(s *set) func(object) []object {
		return func(o object) []object { return needs(s, o) }
	}
}

// field is for a kind that names, at a path, an object of another.
func field(kind schema.GroupKind, path string, needed schema.GroupKind) func(*set) func(object) []object {
	return each(func(s *set, o object) []object {
		if o.kind != kind {
			return nil
		}
		return s.named(needed, s.namespaceOf(o), all(o.Value, path)...)
	})
}

// ofPods is field, for the Pod spec of any workload.
func ofPods(needed schema.GroupKind, path string) func(*set) func(object) []object {
	return each(func(s *set, o object) []object { return s.named(needed, s.namespaceOf(o), all(o.podSpec(), path)...) })
}

// accountOfToken: the token controller deletes a token whose account it does not find.
func accountOfToken(s *set, o object) []object {
	if o.kind != kinds.Secret || !s.mayEqual(o.Get("type"), expr.String("kubernetes.io/service-account-token")) {
		return nil
	}
	account := first(o.Value, "metadata.annotations")
	if !account.IsComputed() {
		account = account.Get("kubernetes.io/service-account.name")
	}
	return s.named(serviceAccount, s.namespaceOf(o), account)
}

// roleOfBinding: the server reads the role, to check that the user may grant it.
func roleOfBinding(s *set, o object) []object {
	var roles []object
	for _, kind := range []schema.GroupKind{role, clusterRole} {
		if isBinding(o) && s.mayEqual(first(o.Value, "roleRef.kind"), expr.String(kind.Kind)) {
			roles = append(roles, s.named(kind, s.namespaceOf(o), first(o.Value, "roleRef.name"))...)
		}
	}
	return roles
}

func isBinding(o object) bool { return o.kind == roleBinding || o.kind == clusterRoleBinding }

func isWorkload(o object) bool { return o.podSpec() != nil }

func accountName(workload object) *expr.Value {
	spec := workload.podSpec()
	return cmp.Or(first(spec, "serviceAccountName"), first(spec, "serviceAccount"), expr.String("default"))
}

func accountOfPods(s *set, o object) []object {
	if !isWorkload(o) {
		return nil
	}
	return s.named(serviceAccount, s.namespaceOf(o), accountName(o))
}

// bindingsOfPods: Pods have their permissions from their start to their end.
func bindingsOfPods(s *set) func(object) []object {
	type subject struct {
		binding   object
		namespace *expr.Value
		name      *expr.Value
	}
	var subjects []subject
	// byName has the subjects whose name is computed under the empty name.
	byName := map[string][]subject{}
	for _, binding := range s.where(isBinding) {
		for _, entry := range all(binding.Value, "subjects.*") {
			if s.mayEqual(first(entry, "kind"), expr.String(serviceAccount.Kind)) {
				next := subject{binding, cmp.Or(first(entry, "namespace"), s.namespaceOf(binding)), first(entry, "name")}
				subjects, byName[text(entry, "name")] = append(subjects, next), append(byName[text(entry, "name")], next)
			}
		}
	}
	return func(o object) []object {
		if !isWorkload(o) {
			return nil
		}
		account, candidates := accountName(o), subjects
		if p := s.patternOf(account); p.exact {
			candidates = slices.Concat(byName[p.prefix], byName[""])
		}
		var bindings []object
		for _, candidate := range candidates {
			if s.mayEqual(candidate.name, account) && s.mayEqual(candidate.namespace, s.namespaceOf(o)) {
				bindings = append(bindings, candidate.binding)
			}
		}
		return bindings
	}
}

func partsOfAggregatedRole(s *set, o object) []object {
	if o.kind != clusterRole {
		return nil
	}
	var parts []object
	for _, selector := range all(o.Value, "aggregationRule.clusterRoleSelectors.*") {
		for _, part := range s.byKind[clusterRole] {
			if mayMatch(selector, first(part.Value, "metadata.labels")) {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// mayMatch tests labels against a LabelSelector. Either may hold expressions.
func mayMatch(selector, given *expr.Value) bool {
	if both := expr.List(selector, cmp.Or(given, expr.Null())); both.HasComputed() || both.HasUnknown() {
		return given != nil
	}
	parsed, err := kinds.Selector(selector.JSON())
	have := labels.Set{}
	for _, key := range given.Keys() {
		have[key], _ = given.Get(key).Text()
	}
	return err == nil && parsed.Matches(have)
}

// mounts says where a Pod spec refers to a ConfigMap or a Secret by name.
var mounts = []struct {
	kind schema.GroupKind
	path string
}{
	{kinds.ConfigMap, "volumes.*.configMap.name"},
	{kinds.ConfigMap, "volumes.*.projected.sources.*.configMap.name"},
	{kinds.ConfigMap, "containers.*.envFrom.*.configMapRef.name"},
	{kinds.ConfigMap, "containers.*.env.*.valueFrom.configMapKeyRef.name"},
	{kinds.ConfigMap, "initContainers.*.envFrom.*.configMapRef.name"},
	{kinds.ConfigMap, "initContainers.*.env.*.valueFrom.configMapKeyRef.name"},
	{kinds.Secret, "volumes.*.secret.secretName"},
	{kinds.Secret, "volumes.*.projected.sources.*.secret.name"},
	{kinds.Secret, "containers.*.envFrom.*.secretRef.name"},
	{kinds.Secret, "containers.*.env.*.valueFrom.secretKeyRef.name"},
	{kinds.Secret, "initContainers.*.envFrom.*.secretRef.name"},
	{kinds.Secret, "initContainers.*.env.*.valueFrom.secretKeyRef.name"},
}

// mountsOfPods: a Pod that starts first would keep the old values, or go without optional ones.
func mountsOfPods(s *set, o object) []object {
	var mounted []object
	spec := o.podSpec()
	for _, mount := range mounts {
		mounted = append(mounted, s.named(mount.kind, s.namespaceOf(o), all(spec, mount.path)...)...)
	}
	return mounted
}

func targetOfAutoscaler(s *set, o object) []object {
	if o.kind != autoscaler {
		return nil
	}
	target := first(o.Value, "spec.scaleTargetRef")
	kind := schema.FromAPIVersionAndKind(text(target, "apiVersion"), text(target, "kind")).GroupKind()
	return s.named(kind, s.namespaceOf(o), first(target, "name"))
}

// limitsOfNamespace: admission gives an object the defaults of a LimitRange, and counts it against a quota.
func limitsOfNamespace(s *set, o object) []object {
	takesResources := isWorkload(o) || o.kind == kinds.PVC
	var limits []object
	for _, limit := range slices.Concat(s.byKind[limitRange], s.byKind[resourceQuota]) {
		if (takesResources || counts(limit, o)) && s.shareNamespace(limit, o) {
			limits = append(limits, limit)
		}
	}
	return limits
}

// counts reports whether a quota limits the number of objects of this kind, as by "services.nodeports" or "count/jobs.batch".
func counts(quota, o object) bool {
	return slices.ContainsFunc(quota.Get("spec", "hard").Keys(), func(key string) bool {
		resource, _, _ := strings.Cut(strings.TrimPrefix(key, "count/"), ".")
		return resource == o.resource()
	})
}
