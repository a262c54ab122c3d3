package plan

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// prerequisiteSet holds a composition's prerequisites in the order in which they are applied.
type prerequisiteSet struct {
	objects    []*expr.Value
	byIdentity map[string]*expr.Value
}

// add appends an object. One that two nested compositions both bring is kept once.
func (s *prerequisiteSet) add(f *findings, object *expr.Value) {
	identity := policy.IdentityOf(object, "")
	lacksIdentity := identity.Kind == "" || identity.APIVersion == "" || identity.Name == nil || identity.Name.IsUnknown() || identity.Namespace.IsUnknown()
	switch earlier := s.byIdentity[identityKey(identity)]; {
	case lacksIdentity && object.HasUnknown():
		f.incomplete = true
	case earlier == nil:
		s.objects = append(s.objects, object)
		s.byIdentity[identityKey(identity)] = object
	case object.HasUnknown() || earlier.HasUnknown():
		f.incomplete = true
	case !earlier.Equal(object):
		f.report(diag.Errorf(diag.DuplicateObject, "two prerequisites are the same %s, with different content", identity.Kind).
			At(object.Place).Fix("Keep one of them."))
	}
}

func (c objectChecker) checkPrerequisites(objects []*expr.Value) {
	var withoutNamespace []Node
	for i, id := range objectIDs(objects) {
		node := objectNode(id, objects[i], objects[i].Place)
		node.updateIdentity()
		node.Identity.Scope, _ = kinds.Scope(node.Identity.GroupKind())
		if node.Identity.Scope == policy.Namespaced && node.Identity.Namespace == nil {
			withoutNamespace = append(withoutNamespace, node)
			continue
		}
		c.checkObject(&node)
	}
	if len(withoutNamespace) > 0 {
		c.report(diag.Errorf(diag.InvalidTemplate, "a prerequisite belongs to no instance, so there is no namespace to fall back on (objects without one: %d)", len(withoutNamespace)).
			On(withoutNamespace[0].ID, "metadata.namespace").At(withoutNamespace[0].Place).
			Fix("Set metadata.namespace on each, or move them to an entry with manifests, whose objects get the instance's namespace."))
	}
}
