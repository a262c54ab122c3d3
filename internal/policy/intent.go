package policy

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Intent is what is wanted of one object, or one collection, whoever brings it about.
type Intent struct {
	// Identity is that of Desired. A hook has none.
	Identity Identity `json:"identity,omitzero"`
	// Desired is the object. Of one that is only read it holds just apiVersion,
	// kind and metadata, with a name or a selector. A namespaced object without
	// a namespace is in the instance's, but a selection without one spans them all.
	Desired *expr.Value `json:"desired,omitempty"`
	// Activation holds the conditions under which the object exists at all.
	Activation []*expr.Value   `json:"activation,omitempty"`
	Iteration  []expr.Iterator `json:"iteration,omitempty"`
	Readiness  Readiness       `json:"readiness"`
	Lifecycle  Lifecycle       `json:"lifecycle"`
	// Rerun is empty, or makes a Job a task that runs once for each content.
	Rerun Rerun `json:"rerun,omitempty"`
	// IgnoreFields are written when the object is created, and never again.
	IgnoreFields []expr.Path `json:"ignoreFields,omitempty"`
	// SensitivePaths are the fields that hold a secret or something derived
	// from one. Neither they nor a hash of them may be stored or shown.
	SensitivePaths []expr.Path `json:"sensitivePaths,omitempty"`
	// Chart is set for a node that comes from a chart.
	Chart *ChartMember `json:"chart,omitempty"`
}

// Identity says which object is meant, as far as that is known before a plan runs.
type Identity struct {
	APIVersion string      `json:"apiVersion"`
	Kind       string      `json:"kind"`
	Name       *expr.Value `json:"name,omitempty"`
	Namespace  *expr.Value `json:"namespace,omitempty"`
	// Scope is empty for a kind that is unknown offline. The cluster decides.
	Scope Scope `json:"scope,omitempty"`
}

// IdentityOf returns the identity of an object.
func IdentityOf(object *expr.Value, scope Scope) Identity {
	apiVersion, _ := object.Get("apiVersion").Text()
	kind, _ := object.Get("kind").Text()
	return Identity{apiVersion, kind, object.Get("metadata", "name"), object.Get("metadata", "namespace"), scope}
}

// NamespaceOr returns the object's namespace or, if it names none, the instance's.
func (i Identity) NamespaceOr(instanceNamespace *expr.Value) *expr.Value {
	if i.Namespace == nil || i.Namespace.Equal(expr.String("")) {
		return instanceNamespace
	}
	return i.Namespace
}

// Outline returns an object that has this identity, and nothing else.
func (i Identity) Outline() *expr.Value {
	return expr.Object(map[string]*expr.Value{
		"apiVersion": expr.String(i.APIVersion), "kind": expr.String(i.Kind),
		"metadata": expr.Object(map[string]*expr.Value{"name": i.Name, "namespace": i.Namespace}),
	})
}

// GroupVersionKind returns the object's type.
func (i Identity) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(i.APIVersion, i.Kind)
}

// GroupKind returns the object's type, without its version.
func (i Identity) GroupKind() schema.GroupKind { return i.GroupVersionKind().GroupKind() }

// Rerun says when a Job is run again.
type Rerun string

// RerunOnChange recreates a Job when its content changes. Once it has succeeded, it need not exist.
const RerunOnChange Rerun = "on-change"

// Values lists the choices of rerun.
func (Rerun) Values() []Rerun { return []Rerun{RerunOnChange} }

// Readiness holds the independent tests of an object.
type Readiness struct {
	// Strategy gates ready edges, and the end of an apply.
	Strategy Strategy `json:"strategy,omitzero"`
	// ReadyWhen gates those too, and references. It reads the raw object, with
	// no schema, under its id or, in a collection, as each.
	ReadyWhen []*expr.Value `json:"readyWhen,omitempty"`
	// FailedWhen reads the object as ReadyWhen does. Any one that is true ends a wait with an error.
	FailedWhen []*expr.Value `json:"failedWhen,omitempty"`
}

// HasConditions reports whether the entry has a ready_when or a failed_when.
func (r Readiness) HasConditions() bool { return len(r.ReadyWhen)+len(r.FailedWhen) > 0 }

// Selector returns the label selector of a selection, or nil.
func (i Intent) Selector() *expr.Value {
	if i.Lifecycle.Management != ReferenceOnly {
		return nil
	}
	return i.Desired.Get("metadata", "selector")
}

// IsCollection reports whether expressions see a list of objects.
func (i Intent) IsCollection() bool { return len(i.Iteration) > 0 || i.Selector() != nil }

// Inputs returns the values that decide whether, how often and as what the object exists.
func (i Intent) Inputs() []*expr.Value {
	values := append([]*expr.Value{i.Desired}, i.Activation...)
	for _, iterator := range i.Iteration {
		values = append(values, iterator.List)
	}
	return values
}

// References lists what the inputs read, other than the iterators.
func (i Intent) References() []expr.Reference {
	var references []expr.Reference
	for _, reference := range expr.List(i.Inputs()...).References() {
		if !i.IsIterator(reference.Root) {
			references = append(references, reference)
		}
	}
	return references
}

// IsIterator reports whether name is that of one of the iterators.
func (i Intent) IsIterator(name string) bool {
	for _, iterator := range i.Iteration {
		if iterator.Name == name {
			return true
		}
	}
	return false
}

// Rewrite returns i with each of its values, ready_when and failed_when too, put through change.
func (i Intent) Rewrite(change func(*expr.Value) *expr.Value) Intent {
	each := func(values []*expr.Value) []*expr.Value {
		var changed []*expr.Value
		for _, value := range values {
			changed = append(changed, change(value))
		}
		return changed
	}
	var iteration []expr.Iterator
	for _, iterator := range i.Iteration {
		iteration = append(iteration, expr.Iterator{Name: iterator.Name, List: change(iterator.List)})
	}
	i.Iteration, i.Activation = iteration, each(i.Activation)
	i.Readiness.ReadyWhen, i.Readiness.FailedWhen = each(i.Readiness.ReadyWhen), each(i.Readiness.FailedWhen)
	if i.Desired != nil {
		i.Desired = change(i.Desired)
		i.Identity = IdentityOf(i.Desired, i.Identity.Scope)
	}
	return i
}
