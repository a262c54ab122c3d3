package evaluate

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// The fields that name an object.
var (
	NamePath      = expr.Keys("metadata", "name")
	NamespacePath = expr.Keys("metadata", "namespace")
)

// IdentityTemplate is the part of a resource's Desired that names its objects.
func IdentityTemplate(resource *artifact.Resource) *expr.Value {
	metadata := resource.Desired.Get("metadata")
	if metadata.Is(expr.ObjectKind) {
		metadata = expr.Object(map[string]*expr.Value{"name": metadata.Get("name"), "namespace": metadata.Get("namespace")})
	}
	return expr.Object(map[string]*expr.Value{
		"apiVersion": expr.String(resource.Identity.APIVersion), "kind": expr.String(resource.Identity.Kind), "metadata": metadata,
	})
}

// AreNamed reports whether the objects have no placeholder in their identities.
func AreNamed(objects ...map[string]any) bool {
	for _, object := range objects {
		name, _ := NamePath.Get(object)
		namespace, _ := NamespacePath.Get(object)
		if object == nil || expr.IsPlaceholder(object["metadata"]) || !expr.IsConcrete([]any{name, namespace}) {
			return false
		}
	}
	return true
}

// InNamespace puts a namespaced object that names no namespace in the instance's.
// A selector without a namespace spans them all.
func (e Evaluator) InNamespace(resource *artifact.Resource, object map[string]any) map[string]any {
	given, _ := NamespacePath.Get(object)
	namespace := e.plan.Bindings.Instance.Get("metadata", "namespace")
	if given != nil && given != "" || namespace == nil || resource.Selector() != nil || expr.IsPlaceholder(object["metadata"]) {
		return object
	}
	return NamespacePath.Set(object, namespace.JSON())
}

// Names checks the names of the objects that a plan is sure to have. The zero
// Names is ready, and safe for concurrent use.
type Names struct {
	// nodes holds a node's id for each artifact.Key.
	nodes sync.Map
}

// Add reports each name that is invalid, or that another item or node has. A
// node may be added more than once.
func (n *Names) Add(resource *artifact.Resource, objects []map[string]any) diag.List {
	var problems diag.List
	items := make(map[artifact.Key]bool, len(objects))
	for _, object := range objects {
		if !AreNamed(object) {
			continue
		}
		ref := artifact.RefOf(object)
		first, _ := n.nodes.LoadOrStore(ref.Key(), resource.ID)
		switch {
		case ref.Name == "":
			problems.Add(diag.Errorf(diag.InvalidTemplate, "the name comes out as %s", describeName(object)).Fix("Make it a text that is not empty."))
		case nameFault(ref) != "":
			problems.Add(diag.Errorf(diag.InvalidTemplate, "%q is not a valid name for a %s: %s", ref.Name, ref.Kind, nameFault(ref)).
				Fix("Change the name, or the value that it is computed from."))
		case items[ref.Key()]:
			problems.Add(diag.Errorf(diag.DuplicateObject, "two items of the collection are both %s", ref).Fix("Give each item a name of its own."))
		case first != resource.ID:
			problems.Add(diag.Errorf(diag.DuplicateObject, "%q is also %s", first, ref).Fix("Rename one, or make their include_when exclude each other."))
		}
		items[ref.Key()] = true
	}
	for i, problem := range problems {
		problems[i] = problem.On(resource.ID, NamePath.String()).At(resource.Identity.Name.Where())
	}
	return problems
}

// nameFault says why no API server would take an object's name. Outside the
// core and workload groups, a kind may take any name that fits in a URL.
func nameFault(ref artifact.Ref) string {
	if group := ref.GroupKind().Group; group == "" && ref.Kind != "Event" || group == "apps" || group == "batch" {
		return strings.Join(validation.IsDNS1123Subdomain(ref.Name), "; ")
	}
	return strings.Join(content.IsPathSegmentName(ref.Name), "; ")
}

func describeName(object map[string]any) string {
	name, _ := NamePath.Get(object)
	if name == "" {
		return "empty"
	}
	return expr.TypeName(name)
}
