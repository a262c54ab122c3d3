// Package preview works out, without a cluster, the objects and the status
// that an artifact plan will give. It is a function of the configuration alone.
package preview

import (
	"errors"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Preview is what a plan will bring about.
type Preview struct {
	// Objects has a key for each resource that is written, by us or by KRO.
	Objects map[string]Entry
	// Order lists those keys in an order in which they can be written.
	Order []string
	// Status is a tree. A leaf that needs live or unknown data is expr.Unknown.
	Status map[string]any
}

// Entry is the preview of one resource.
type Entry struct {
	Role artifact.Role
	// Unknown means that it depends on a value that is not known yet.
	Unknown    bool
	Inactive   bool
	Collection bool
	// Undecided names the live data, if any, on which it depends whether the
	// objects exist, or how many. They are shown as if they did, once.
	Undecided string
	// Objects may hold expr.Symbolic and expr.Masked, but never expr.Unknown.
	Objects []map[string]any
	// Namespace is where an object goes that has none, if its kind turns out to need one.
	Namespace string
}

// Of previews a plan, with every secret masked. It reports what is sure to
// fail: an expression, or two nodes that are one object.
func Of(p *artifact.Plan) (*Preview, diag.List) { return evaluate(p, nil, true) }

// Revealing is Of with nothing masked but the sensitive inputs that secrets lacks.
func Revealing(p *artifact.Plan, secrets map[string]string) (*Preview, diag.List) {
	return evaluate(p, secrets, false)
}

// activity is whether a resource exists.
type activity int

const (
	active activity = iota
	// undecided waits for the cluster.
	undecided
	// unknown waits for the host.
	unknown
	inactive
)

type evaluation struct {
	plan     *artifact.Plan
	mask     bool
	scope    expr.Scope
	reads    order.Graph
	activity map[string]activity
	owners   map[artifact.Key]string
	preview  *Preview
	problems diag.List
}

func evaluate(p *artifact.Plan, secrets map[string]string, mask bool) (*Preview, diag.List) {
	scope, err := p.Bindings.Foreseen(secrets)
	if err != nil {
		return nil, diag.From(err, diag.InvalidSchema)
	}
	e := &evaluation{
		plan: p, mask: mask, scope: scope, reads: order.New(p.Edges, policy.Edge.SpreadsInactivity),
		activity: map[string]activity{}, owners: map[artifact.Key]string{},
		preview: &Preview{Objects: map[string]Entry{}, Status: map[string]any{}},
	}
	for i := range p.Resources {
		e.visit(&p.Resources[i])
	}
	for _, projection := range p.Status {
		e.preview.Status = projection.Path.Set(e.preview.Status, e.statusField(projection))
	}
	if e.problems.HasErrors() {
		return nil, e.problems.Distinct()
	}
	return e.preview, e.problems
}

func (e *evaluation) visit(resource *artifact.Resource) {
	if resource.Operation == artifact.Require || resource.Role == artifact.RoleGeneratedCRD {
		return
	}
	entry := Entry{Role: resource.Role, Collection: resource.IsCollection(), Namespace: e.plan.Owner.Namespace}
	state := e.activate(resource, &entry)
	variable := expr.Variable{Data: expr.Unknown{}}
	var err error
	if state <= undecided && resource.Desired != nil {
		if variable, err = e.instantiate(resource, &entry); err != nil && state == active {
			e.fail(resource.ID, err)
		}
	}
	if err != nil {
		// If it exists after all, it fails at apply. Until then it shows as it was written.
		object, _ := e.masked(resource, resource.Desired.JSON()).(map[string]any)
		entry.Objects, variable = []map[string]any{object}, expr.Variable{Data: expr.Symbolic{}}
	}
	entry.Inactive = state == inactive
	entry.Unknown = !entry.Inactive && (entry.Unknown || state == unknown ||
		slices.ContainsFunc(entry.Objects, func(object map[string]any) bool { return expr.HasUnknown(object) }))
	if entry.Unknown {
		entry.Objects = nil
	}
	e.activity[resource.ID], e.scope[resource.ID] = state, variable
	switch resource.Operation {
	case artifact.Write, artifact.Observe, artifact.Pin:
		e.show(resource.ID, entry)
	case artifact.Share:
		e.share(resource, entry)
	default:
	}
}

func (e *evaluation) show(key string, entry Entry) {
	e.preview.Objects[key], e.preview.Order = entry, append(e.preview.Order, key)
}

func (e *evaluation) fail(node string, err error) {
	if failure, ok := errors.AsType[*expr.Error](err); ok {
		e.problems.Add(failure.Diagnostic(node))
		return
	}
	for _, problem := range diag.From(err, diag.ExpressionFailed) {
		e.problems.Add(problem.On(node, problem.Path))
	}
}

func (e *evaluation) activate(resource *artifact.Resource, entry *Entry) activity {
	state := active
	for _, producer := range e.reads[resource.ID] {
		if state = max(state, e.activity[producer]); e.activity[producer] == undecided {
			entry.Undecided = "the include_when of " + producer
		}
	}
	if state == inactive {
		return state
	}
	holds, err := expr.All(resource.Activation, e.scope)
	if err != nil && state == active {
		e.fail(resource.ID, err)
	}
	switch holds := holds.(type) {
	case bool:
		if !holds {
			return inactive
		}
	case expr.Unknown:
		return unknown
	case expr.Symbolic:
		entry.Undecided = holds.Text
		return max(state, undecided)
	default:
		return max(state, undecided)
	}
	return state
}

// instantiate computes the objects of a resource, and returns what other nodes can read of it.
func (e *evaluation) instantiate(resource *artifact.Resource, entry *Entry) (expr.Variable, error) {
	expansion, err := expr.Expand(resource.Iteration, e.scope.Only(resource.Inputs()...), policy.MaxCollection(e.plan.Compiler.Target))
	if err != nil {
		return expr.Variable{}, err
	}
	var items []any
	for _, scope := range expansion.Scopes {
		tree, err := resource.Desired.Eval(scope)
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
	case taken && other == resource.ID:
		e.problems.Add(diag.Errorf(diag.DuplicateObject, "two items of the collection are both %s", ref).On(resource.ID, "metadata.name").
			At(resource.Identity.Name.Where()).Fix("Give each item a name of its own."))
	case taken:
		e.problems.Add(diag.Errorf(diag.DuplicateObject, "%q is also %s", other, ref).On(resource.ID, "metadata.name").
			At(resource.Identity.Name.Where()).Fix("Rename one, or make their include_when exclude each other."))
	}
	e.owners[ref.Key()] = resource.ID
}

func describeName(name any) string {
	if name == "" {
		return "empty"
	}
	return expr.TypeName(name)
}

// share shows the objects of a singleton, and lets others read what is known of its status.
func (e *evaluation) share(resource *artifact.Resource, entry Entry) {
	inner, problems := evaluate(resource.Singleton, nil, e.mask)
	for _, problem := range problems {
		e.problems.Add(problem.On(artifact.SingletonKey(resource.ID, problem.Node), problem.Path))
	}
	if inner == nil {
		return
	}
	for _, key := range inner.Order {
		shown := inner.Objects[key]
		if entry.Inactive || entry.Unknown {
			shown = Entry{Role: shown.Role, Inactive: entry.Inactive, Unknown: entry.Unknown}
		}
		e.show(artifact.SingletonKey(resource.ID, key), shown)
	}
	if entry.Unknown || !resource.Singleton.Known() {
		return
	}
	var status any = inner.Status
	for _, projection := range resource.Singleton.Status {
		status = projection.Path.Replace(status, func(field any) (any, bool) { return field, field != nil && !expr.HasUnknown(field) })
	}
	e.scope[resource.ID] = expr.Variable{Data: map[string]any{"status": status}, Partial: true}
}

// statusField gives a value only if apply is sure to give the same one.
func (e *evaluation) statusField(projection artifact.Projection) any {
	live := false
	for _, root := range projection.Value.Roots() {
		state, isNode := e.activity[root]
		if state == inactive {
			return nil
		}
		live = live || isNode
	}
	if live {
		return expr.Unknown{}
	}
	value, err := projection.Value.Eval(e.scope)
	if failure, ok := errors.AsType[*expr.Error](err); ok && !failure.Pending {
		failure.Path = expr.Keys("status").Join(projection.Path...).Join(failure.Path...)
		e.fail("", failure)
	}
	if !expr.IsConcrete(value) {
		return expr.Unknown{}
	}
	return value
}
