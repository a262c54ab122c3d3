package flux

import (
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// relocation moves the objects of a manifest from one namespace to another.
type relocation struct {
	from, to string
	objects  []*expr.Value
}

func (r relocation) apply(object *expr.Value) *expr.Value {
	if r.from == r.to {
		return object
	}
	switch text(object, "kind") {
	case "Namespace":
		return edit(object, r.namespace, "metadata", "name")
	case "ClusterRole", "ClusterRoleBinding":
		object = edit(object, r.clusterWideName, "metadata", "name")
	case "Deployment":
		object = edit(object, func(pod *expr.Value) *expr.Value { return pod.Map(r.address) }, "spec", "template", "spec")
	}
	if text(object, "roleRef", "kind") == "ClusterRole" && find(r.objects, "ClusterRole", text(object, "roleRef", "name")) != nil {
		object = edit(object, r.clusterWideName, "roleRef", "name")
	}
	object = edit(object, each(func(subject *expr.Value) *expr.Value { return edit(subject, r.namespace, "namespace") }), "subjects")
	return edit(object, r.namespace, "metadata", "namespace")
}

func (r relocation) namespace(name *expr.Value) *expr.Value {
	if text(name) != r.from {
		return name
	}
	return expr.String(r.to).At(name.Place)
}

// clusterWideName follows Flux's generator, which ends such a name in the namespace.
func (r relocation) clusterWideName(name *expr.Value) *expr.Value {
	stem, suffixed := strings.CutSuffix(text(name), "-"+r.from)
	if !suffixed {
		return name
	}
	return expr.String(stem + "-" + r.to).At(name.Place)
}

// address rewrites the Service addresses by which the controllers reach each other.
func (r relocation) address(leaf *expr.Value) *expr.Value {
	before, isText := leaf.Text()
	if !isText {
		return leaf
	}
	return expr.String(strings.ReplaceAll(before, "."+r.from+".svc", "."+r.to+".svc")).At(leaf.Place)
}
