package plan

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
)

// substituter replaces variables within the budget.
type substituter struct {
	*findings
	budget *expr.Budget
}

// substitute first checks the names that would be gone after the substitution:
// those of the inputs, and the top-level keys of a nested status. node is for the message.
func (s substituter) substitute(node string, value *expr.Value, substitution expr.Substitution) *expr.Value {
	return value.Map(func(leaf *expr.Value) *expr.Value {
		for _, reference := range leaf.References() {
			problem, missing := missingField(reference, substitution)
			if !missing {
				continue
			}
			if !s.incomplete {
				s.report(problem.On(node, "").At(leaf.Place))
			}
			return expr.UnknownValue()
		}
		return s.budget.Substitute(leaf, substitution)
	})
}

// missingField checks a reference as far as inputs.NAME or ENTRY.status.KEY.
func missingField(reference expr.Reference, substitution expr.Substitution) (diag.Diagnostic, bool) {
	depth := 2
	if reference.Root == expr.InputsRoot {
		depth = 1
	}
	parent := substitution[reference.Root]
	for i, step := range reference.Path[:min(depth, len(reference.Path))] {
		if parent.Is(expr.ObjectKind) && step.Kind == expr.KeyStep && parent.Get(step.Key) == nil {
			found := expr.Reference{Root: reference.Root, Path: reference.Path[:i]}
			return diag.Errorf(diag.UnknownReference, "%s has no field %q", found, step.Key).Suggest(step.Key, parent.Keys()), true
		}
		parent = parent.Get(step.Key)
	}
	return diag.Diagnostic{}, false
}

// inliner replaces ordinary inputs, and the status of flattened compositions, by what they stand for.
type inliner struct {
	substituter
	flattened  map[string]flattenedEntry
	entryNodes entryNodes
	// ofInputs replaces only the inputs. forNodes and forStatus also replace each nested status.
	// In forStatus, its fields are missing while its entry is inactive.
	ofInputs, forNodes, forStatus expr.Substitution
}

// newInliner resolves the status of each flattened entry. place is where a cycle among those is reported.
func newInliner(s substituter, inputs inputSet, flattened map[string]flattenedEntry, members entryNodes, place diag.Place) inliner {
	ofInputs := inputs.substitution()
	in := inliner{s, flattened, members, ofInputs, maps.Clone(ofInputs), maps.Clone(ofInputs)}
	// One nested spec may read another's status, so these are resolved in order.
	reads := order.Graph{}
	for id, entry := range flattened {
		reads[id] = slices.DeleteFunc(entry.status.Roots(), func(root string) bool { return flattened[root].status == nil })
	}
	sorted, loops := reads.Sort(slices.Sorted(maps.Keys(flattened)))
	for _, loop := range loops {
		in.report(cycle(loop).At(place))
		in.incomplete = true
	}
	for _, id := range sorted {
		in.forNodes[id] = expr.Object(map[string]*expr.Value{"status": in.substitute(id, flattened[id].status, in.forNodes)})
		in.forStatus[id] = expr.Object(map[string]*expr.Value{"status": in.statusWhileActive(id)})
	}
	return in
}

// statusWhileActive returns the status of a flattened entry, in which each field is missing
// while the entry is inactive. A field that reads the entry's nodes needs no condition for that.
func (in inliner) statusWhileActive(id string) *expr.Value {
	entry := in.flattened[id]
	return in.substitute(id, entry.status, in.forStatus).Map(func(field *expr.Value) *expr.Value {
		if slices.ContainsFunc(field.Roots(), func(root string) bool { return slices.Contains(in.entryNodes[id], root) }) {
			return field
		}
		for _, condition := range entry.includeWhen {
			field = onlyIf(in.substitute(id, condition, in.forStatus), field)
		}
		return field
	})
}

// onlyIf returns a value whose data is missing unless the condition holds.
func onlyIf(condition, value *expr.Value) *expr.Value {
	test, _ := condition.Term()
	if _, optional := condition.Required(); optional {
		test = test.Method("orValue", expr.Const(false))
	}
	result, _ := value.Term()
	key := expr.Call(operators.Conditional, test, expr.Const("active"), expr.Const("inactive"))
	return expr.Call(operators.Index, expr.MapOf(expr.Const("active"), result), key).Value().At(value.Place)
}

func (in inliner) node(node *Node) {
	node.Activation = append(in.inheritedConditions(node), node.Activation...)
	node.Intent = node.Rewrite(func(value *expr.Value) *expr.Value { return in.substitute(node.ID, value, in.forNodes) })
}

func (in inliner) status(status *expr.Value) *expr.Value {
	return in.substitute("", status, in.forStatus)
}

func (in inliner) specs(specs []nestedSpec) {
	for i, nested := range specs {
		specs[i] = nested.rewrite(func(value *expr.Value) *expr.Value { return in.substitute(nested.id, value, in.forNodes) })
	}
}

// inheritedConditions returns the include_when of each flattened entry whose
// status the node reads, directly or through that of another. What reads an
// inactive entry is inactive, even if the field that it reads turns out to be a constant.
func (in inliner) inheritedConditions(node *Node) []*expr.Value {
	if len(in.flattened) == 0 {
		return nil
	}
	var conditions []*expr.Value
	seenEntries, seenFields := map[string]bool{}, map[*expr.Value]bool{}
	for pending := expr.List(node.Inputs()...).References(); len(pending) > 0; pending = pending[1:] {
		id, path := pending[0].Root, pending[0].Path
		entry := in.flattened[id]
		if !seenEntries[id] {
			seenEntries[id] = true
			conditions = append(conditions, entry.includeWhen...)
			pending = append(pending, expr.List(entry.includeWhen...).References()...)
		}
		field := entry.status
		for i := 1; i < len(path) && path[i].Kind == expr.KeyStep && field.Is(expr.ObjectKind); i++ {
			field = field.Get(path[i].Key)
		}
		if !seenFields[field] {
			seenFields[field] = true
			pending = append(pending, field.References()...)
		}
	}
	return conditions
}

// moveNestedConditions moves each ready_when and failed_when of a flattened entry,
// which reads its status, to the one node that the condition turns out to be about.
func (in inliner) moveNestedConditions(entries []Entry, nodes []Node) {
	byID := ByID(nodes)
	for _, entry := range entries {
		if _, isFlattened := in.flattened[entry.ID]; !isFlattened {
			continue
		}
		for _, written := range entry.ReadyWhen {
			if condition, id := in.nestedCondition(entry.ID, "ready_when", written); id != "" {
				byID[id].Readiness.ReadyWhen = append(byID[id].Readiness.ReadyWhen, condition)
			}
		}
		for _, written := range entry.FailedWhen {
			if condition, id := in.nestedCondition(entry.ID, "failed_when", written); id != "" {
				byID[id].Readiness.FailedWhen = append(byID[id].Readiness.FailedWhen, condition)
			}
		}
	}
}

// nestedCondition inlines a condition of a flattened entry, and gives the id of the node that it reads.
// That is empty unless it reads exactly one, of that entry.
func (in inliner) nestedCondition(entryID, option string, written *expr.Value) (condition *expr.Value, node string) {
	condition = in.substitute(entryID, written, in.forNodes)
	roots := condition.Roots()
	if len(roots) == 1 && slices.Contains(in.entryNodes[entryID], roots[0]) {
		return condition, roots[0]
	}
	if !condition.HasUnknown() {
		in.report(diag.Errorf(diag.UnknownReference, "%s of a nested composition must come down to one of its objects, and this reads %s", option, diag.Quoted(roots)).
			On(entryID, "").At(condition.Place).Fix("Write one condition for each object, or set %s inside the nested composition.", option))
	}
	return nil, ""
}
