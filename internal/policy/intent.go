package policy

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Intent describes the desired state of one object or one collection. It is the same for both targets.
type Intent struct {
	// Identity is derived from Desired. A hook has none.
	Identity Identity `json:"identity,omitzero"`
	// Desired is the object's template. For an external_ref it has only apiVersion, kind, and
	// metadata with a name or a selector. If it has no namespace, an object is in the
	// instance's namespace, and a selector matches objects in all namespaces.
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

// Rerun says when a Job is run again.
type Rerun string

// RerunOnChange recreates a Job when its content changes. Once it has succeeded, it need not exist.
const RerunOnChange Rerun = "on-change"

// Values lists the choices of rerun.
func (Rerun) Values() []Rerun { return []Rerun{RerunOnChange} }

// Readiness holds the tests that decide whether an object is ready or has failed.
type Readiness struct {
	// Strategy must pass before after_ready dependents are written, and before an apply ends.
	Strategy Strategy `json:"strategy,omitzero"`
	// ReadyWhen must hold for those too, and before other nodes read the object. It reads the
	// object without a schema: by its id or, in a collection, as each.
	ReadyWhen []*expr.Value `json:"readyWhen,omitempty"`
	// FailedWhen reads the object as ReadyWhen does. Any one that is true ends a wait with an error.
	FailedWhen []*expr.Value `json:"failedWhen,omitempty"`
}

// HasConditions reports whether the entry has a ready_when or a failed_when.
func (r Readiness) HasConditions() bool { return len(r.ReadyWhen)+len(r.FailedWhen) > 0 }

// Selector returns the label selector of an external_ref that selects objects, or nil.
func (i Intent) Selector() *expr.Value {
	if i.Lifecycle.Management != ReferenceOnly {
		return nil
	}
	return i.Desired.Get("metadata", "selector")
}

// IsCollection reports whether expressions read the node as a list of objects.
func (i Intent) IsCollection() bool { return len(i.Iteration) > 0 || i.Selector() != nil }

// Inputs returns all values that are evaluated to make the objects: the template, the conditions and the
// iterators' lists.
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

// IsIterator reports whether one of the iterators has the name.
func (i Intent) IsIterator(name string) bool {
	return slices.ContainsFunc(i.Iteration, func(iterator expr.Iterator) bool { return iterator.Name == name })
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

// Strategy identifies a way of judging readiness from a live object.
type Strategy struct {
	ID       string `json:"id"`
	Revision string `json:"revision"`
}
