package bootstrap

import (
	"cmp"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap/flux"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

const (
	rbacGroup      = "rbac.authorization.k8s.io"
	scopedRoleName = "typekro-flux-controllers"
	// bindingName follows that of Flux's own binding, which ours replaces.
	bindingName = "cluster-reconciler"
)

// role names the ClusterRole that Flux applies objects with, or is empty if we bind none.
func (o *Options) role() string {
	if o.RBAC == scoped {
		return scopedRoleName
	}
	return cmp.Or(o.RBAC, o.ClusterRole)
}

func (b *builder) addRBAC() {
	if b.role() == "" {
		return
	}
	var after []string
	if b.RBAC == scoped {
		b.entries[roleID], after = template(rbacObject("ClusterRole", scopedRoleName).With("rules", scopedRules())), []string{roleID}
	}
	name := bindingName
	if !b.InstallsFlux() {
		// That name may be the external Flux's own.
		name = scopedRoleName
	}
	b.entries[bindingID] = template(rbacObject("ClusterRoleBinding", name).
		With("roleRef", expr.FromJSON(object{"apiGroup": rbacGroup, "kind": "ClusterRole", "name": b.role()})).
		With("subjects", b.subjects()), after...)
}

// subjects are the controllers that apply objects. The others get all that they need from the manifest's own roles.
func (b *builder) subjects() *expr.Value {
	var subjects []*expr.Value
	for _, name := range []string{"kustomize-controller", flux.HelmController} {
		subjects = append(subjects, expr.FromJSON(object{"kind": "ServiceAccount", "name": name, "namespace": b.Namespace}))
	}
	for _, subject := range b.flux.Administrators {
		if !slices.ContainsFunc(subjects, subject.Equal) {
			subjects = append(subjects, subject)
		}
	}
	return expr.List(subjects...)
}

func rbacObject(kind, name string) *expr.Value {
	return expr.FromJSON(object{
		"apiVersion": rbacGroup + "/v1", "kind": kind,
		"metadata": object{"name": name, "labels": object{"app.kubernetes.io/part-of": "flux", "app.kubernetes.io/managed-by": "typekro"}},
	})
}

func scopedRules() *expr.Value {
	const (
		write = "get list watch create update patch"
		all   = write + " delete"
	)
	rule := func(group, resources, verbs string) *expr.Value {
		return expr.Object(fields{"apiGroups": texts(group), "resources": texts(strings.Fields(resources)...), "verbs": texts(strings.Fields(verbs)...)})
	}
	return expr.List(
		rule("", "namespaces pods services configmaps secrets serviceaccounts persistentvolumeclaims events", all),
		rule("apps", "deployments statefulsets daemonsets replicasets", all),
		rule("batch", "jobs cronjobs", all),
		rule("networking.k8s.io", "ingresses networkpolicies", all),
		rule("autoscaling", "horizontalpodautoscalers", all),
		rule("policy", "poddisruptionbudgets", all),
		rule("coordination.k8s.io", "leases", all),
		rule("events.k8s.io", "events", "create patch"),
		rule("kro.run", "resourcegraphdefinitions resourcegraphdefinitions/status", all),
		rule("apiextensions.k8s.io", "customresourcedefinitions", write),
		rule(rbacGroup, "roles rolebindings clusterroles clusterrolebindings", all),
		// KRO's chart makes and binds a role with permissions that this one lacks.
		// RBAC cannot limit that by name, as a create has none yet.
		rule(rbacGroup, "clusterroles", "escalate bind"),
		rule("source.toolkit.fluxcd.io", "*", all),
		rule("helm.toolkit.fluxcd.io", "*", all),
		rule("kustomize.toolkit.fluxcd.io", "*", all),
		rule("notification.toolkit.fluxcd.io", "*", all),
		rule("image.toolkit.fluxcd.io", "*", all),
	)
}
