package prune

import (
	"path"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// NamespaceDefault names objects that a cluster puts in every Namespace, and
// that therefore do not keep one from being deleted.
type NamespaceDefault struct {
	// Kind is written as Kind or Kind.group, in any case.
	Kind string
	// Name may hold the wildcards of [path.Match].
	Name string
}

var builtInDefaults = []NamespaceDefault{
	{"ServiceAccount", "default"},
	{"ConfigMap", "kube-root-ca.crt"},

	// Istio
	{"ConfigMap", "istio-ca-root-cert"},
	{"ConfigMap", "istio-ca-crl"},

	// OpenShift
	{"ConfigMap", "openshift-service-ca.crt"},
	{"ServiceAccount", "builder"},
	{"ServiceAccount", "deployer"},
	{"Secret", "builder-dockercfg-?????"},
	{"Secret", "default-dockercfg-?????"},
	{"Secret", "deployer-dockercfg-?????"},
	{"RoleBinding", "system:deployers"},
	{"RoleBinding", "system:image-builders"},
	{"RoleBinding", "system:image-pullers"},
}

func (n NamespaceDefault) matches(ref artifact.Ref) bool {
	named, _ := path.Match(n.Name, ref.Name) // a malformed pattern matches nothing, and so keeps the Namespace
	return named && (strings.EqualFold(n.Kind, ref.Kind) || strings.EqualFold(n.Kind, ref.GroupKind().String()))
}

// isDefault also recognises the token that older clusters make for a default account.
func isDefault(object cluster.Object, added []NamespaceDefault) bool {
	ref := artifact.RefOf(object)
	account := cluster.Meta(object).GetAnnotations()["kubernetes.io/service-account.name"]
	if ref.GroupKind() == kinds.Secret && account != "" && strings.HasPrefix(ref.Name, account+"-token-") {
		ref.Kind, ref.Name = "ServiceAccount", account
	}
	matches := func(n NamespaceDefault) bool { return n.matches(ref) || n.matches(artifact.RefOf(object)) }
	_, builtIn := kinds.Scope(ref.GroupKind())
	return builtIn && slices.ContainsFunc(builtInDefaults, matches) || slices.ContainsFunc(added, matches)
}
