package preview

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// instantiate computes the objects of a resource, and returns what other nodes can read of it.
func (e *evaluation) instantiate(resource *artifact.Resource, entry *Entry) (expr.Variable, error) {
	expansion, err := expr.Expand(resource.Iteration, e.scope.Only(resource.Inputs()...), policy.MaxCollection(e.plan.Compiler.Target))
	if err != nil {
		return expr.Variable{}, err
	}
	var items []any
	for _, scope := range expansion.Scopes {
		tree, err := e.budget.Eval(resource.Desired, scope)
		if err != nil {
			return expr.Variable{}, err
		}
		object, _ := e.masked(resource, tree).(map[string]any)
		object = e.placed(resource, object)
		e.claim(resource, object, entry.Undecided == "" && expansion.Blocked == nil)
		entry.Objects, items = append(entry.Objects, object), append(items, object)
	}
	schema := kinds.Schema(resource.Identity.GroupVersionKind())
	variable := expr.Collection(append([]any{}, items...), schema)
	switch blocked := expansion.Blocked.(type) {
	case expr.Unknown:
		entry.Unknown, variable.Data = true, blocked
	case expr.Symbolic:
		entry.Undecided, variable.Data = blocked.Text, blocked
	default:
		if resource.Selector() != nil {
			variable.Data = expr.Symbolic{}
		} else if !entry.Collection {
			variable = expr.Variable{Data: items[0], Schema: schema}
		}
	}
	variable.Partial = true
	return variable, nil
}

func (e *evaluation) masked(resource *artifact.Resource, tree any) any {
	if !e.mask {
		return tree
	}
	for _, path := range resource.SensitivePaths {
		tree = path.Replace(tree, func(field any) (any, bool) {
			// An unknown may yet turn out to be null, and the field to be absent.
			if expr.HasUnknown(field) {
				return expr.Unknown{}, true
			}
			return expr.Masked{}, true
		})
	}
	return tree
}

var namespacePath = expr.Keys("metadata", "namespace")

// placed gives a namespaced object that names no namespace the instance's.
func (e *evaluation) placed(resource *artifact.Resource, object map[string]any) map[string]any {
	home := e.plan.Bindings.Instance.Get("metadata", "namespace")
	if namespace, _ := namespacePath.Get(object); namespace != nil && namespace != "" || home == nil || resource.Identity.Scope != policy.Namespaced {
		return object
	}
	return namespacePath.Set(object, home.JSON())
}

// claim reports an object that another node, or another item, has already claimed.
func (e *evaluation) claim(resource *artifact.Resource, object map[string]any, certain bool) {
	name, _ := expr.Keys("metadata", "name").Get(object)
	namespace, _ := namespacePath.Get(object)
	if !certain || resource.Operation == artifact.Read || !expr.IsConcrete([]any{name, namespace}) {
		return
	}
	ref := artifact.RefOf(object)
	switch other, taken := e.owners[ref.Key()]; {
	case ref.Name == "":
		e.problems.Add(diag.Errorf(diag.InvalidTemplate, "the name comes out as %s", describeName(name)).On(resource.ID, "metadata.name").
			At(resource.Identity.Name.Where()).Fix("Make it a text that is not empty."))
	case nameFault(ref) != "":
		e.problems.Add(diag.Errorf(diag.InvalidTemplate, "%q is not a valid name for a %s: %s", ref.Name, ref.Kind, nameFault(ref)).On(resource.ID, "metadata.name").
			At(resource.Identity.Name.Where()).Fix("Change the name, or the value that it is computed from."))
	case taken && other == resource.ID:
		e.problems.Add(diag.Errorf(diag.DuplicateObject, "two items of the collection are both %s", ref).On(resource.ID, "metadata.name").
			At(resource.Identity.Name.Where()).Fix("Give each item a name of its own."))
	case taken:
		e.problems.Add(diag.Errorf(diag.DuplicateObject, "%q is also %s", other, ref).On(resource.ID, "metadata.name").
			At(resource.Identity.Name.Where()).Fix("Rename one, or make their include_when exclude each other."))
	}
	e.owners[ref.Key()] = resource.ID
}

// nameFault says why no API server would take an object's name. Outside the
// core and workload groups, a kind may take any name that fits in a URL.
func nameFault(ref artifact.Ref) string {
	if group := ref.GroupKind().Group; group == "" && ref.Kind != "Event" || group == "apps" || group == "batch" {
		return strings.Join(validation.IsDNS1123Subdomain(ref.Name), "; ")
	}
	return strings.Join(content.IsPathSegmentName(ref.Name), "; ")
}

func describeName(name any) string {
	if name == "" {
		return "empty"
	}
	return expr.TypeName(name)
}
