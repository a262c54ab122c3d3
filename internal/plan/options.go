package plan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// inapplicableOptions lists the options that would do nothing for an entry, and describes its body for the message.
func inapplicableOptions(entry Entry) (options []string, body string) {
	switch {
	case entry.Template != nil:
		return nil, ""
	case entry.ExternalRef != nil:
		return []string{"for_each", "slot", "owned_by", "ignore_fields", "lifecycle", "delete_after", "rerun"}, "an external_ref, which is only read"
	case entry.Hook != nil:
		return []string{
			"for_each", "ready_when", "failed_when", "slot", "resource_scope", "readiness", "owned_by", "ignore_fields", "lifecycle", "delete_after", "rerun",
		}, "a hook, which is no object"
	case entry.isSingleton():
		return []string{"for_each", "slot", "resource_scope", "readiness", "owned_by", "ignore_fields", "lifecycle", "rerun"},
			"a singleton, whose objects belong to no one instance"
	case entry.Nested != nil:
		return []string{"for_each", "resource_scope"}, "a nested composition"
	case entry.Chart != nil:
		return []string{"for_each", "ready_when", "failed_when"}, "a chart, which has many objects"
	default:
		return []string{"for_each", "ready_when", "failed_when"}, "manifests, which are literal"
	}
}

// checkOptionsApply refuses the options that do not apply to the entry's kind of body.
func checkOptionsApply(entry Entry) diag.List {
	given := map[string]bool{
		"for_each": len(entry.ForEach) > 0, "ready_when": len(entry.ReadyWhen) > 0, "slot": entry.Slot != "",
		"resource_scope": entry.ResourceScope != "", "readiness": entry.Readiness.Text != "", "owned_by": entry.OwnedBy.Text != "",
		"ignore_fields": len(entry.IgnoreFields) > 0, "lifecycle": entry.Lifecycle != LifecycleOptions{}, "delete_after": len(entry.DeleteAfter) > 0,
		"failed_when": len(entry.FailedWhen) > 0, "rerun": entry.Rerun != "",
	}
	var problems diag.List
	options, body := inapplicableOptions(entry)
	for _, option := range options {
		if given[option] {
			problems.Add(diag.Errorf(diag.InvalidArgument, "%s cannot be used with %s", option, body).On(entry.ID, "").
				At(entry.Place.Child(option)).Fix("Remove it, or set it on a template."))
		}
	}
	return problems
}

// setOptions gives the node the options of the entry that it comes from.
func (n *Node) setOptions(entry Entry) diag.List {
	n.Activation = slices.Concat(entry.IncludeWhen, n.Activation)
	if n.ID == entry.ID {
		n.Readiness.ReadyWhen = slices.Concat(n.Readiness.ReadyWhen, entry.ReadyWhen)
		n.Readiness.FailedWhen = slices.Concat(n.Readiness.FailedWhen, entry.FailedWhen)
	}
	if n.isChartState() && entry.Lifecycle.Deletion == policy.Retain {
		n.Lifecycle.Deletion = policy.Retain
	}
	if n.Desired == nil || n.isChartState() {
		return nil
	}
	if entry.Template != nil {
		n.Iteration = entry.ForEach
	}
	// Among the many objects of manifests or a chart, resource_scope is meant for the custom kinds.
	if _, builtin := kinds.Scope(typeOf(n.Desired).GroupKind()); !builtin || entry.Manifests == nil && entry.Chart == nil {
		n.Identity.Scope = cmp.Or(entry.ResourceScope, n.Identity.Scope)
	}
	var problems diag.List
	if n.Kind == ResourceNode {
		n.Slot = cmp.Or(entry.Slot, n.Slot)
		n.IgnoreFields = slices.Concat(n.IgnoreFields, entry.IgnoreFields)
		n.Lifecycle = entry.Lifecycle.over(n.Lifecycle)
		problems = checkLifecycle(n.Lifecycle, entry)
		if typeOf(n.Desired).GroupKind() == kinds.Job {
			n.Rerun = cmp.Or(entry.Rerun, n.Rerun)
		}
	}
	if name := entry.Readiness; name.Text != "" && (n.Kind == ResourceNode || n.ID == entry.ID) {
		strategy, known := readiness.Named(name.Text)
		n.Readiness.Strategy = strategy
		if !known {
			problems.Add(diag.Errorf(diag.InvalidArgument, "there is no readiness strategy %q", name.Text).On(entry.ID, "").
				At(name.Place).Suggest(name.Text, readiness.Names()))
		}
	}
	return problems
}

// checkOptionsMatch reports each ignore_fields and rerun that matches no object of its entry.
func checkOptionsMatch(entries []Entry, members entryNodes, nodes []Node) diag.List {
	var problems diag.List
	byID := ByID(nodes)
	for _, entry := range entries {
		problems.Add(checkIgnoredFields(entry, members[entry.ID], byID)...)
	}
	for _, entry := range entries {
		refusedAlready, _ := inapplicableOptions(entry)
		hasJob := slices.ContainsFunc(members[entry.ID], func(id string) bool { return byID[id].Rerun != "" })
		if entry.Rerun != "" && !hasJob && !slices.Contains(refusedAlready, "rerun") {
			problems.Add(diag.Errorf(diag.InvalidArgument, "rerun is for a Job, and this entry has none").On(entry.ID, "").At(entry.Place.Child("rerun")).
				Fix(`Remove it. To recreate another kind when it cannot be updated, set immutable_field_policy = "recreate" on the instance.`))
		}
	}
	return problems
}

// checkIgnoredFields warns of each path of ignore_fields that none of the nodes with these ids sets.
func checkIgnoredFields(entry Entry, ids []string, nodes map[string]*Node) diag.List {
	var problems diag.List
	for i, path := range entry.IgnoreFields {
		if !slices.ContainsFunc(ids, func(id string) bool { return maySet(nodes[id].Desired, path) }) {
			problems.Add(diag.Warningf(diag.InvalidArgument, "ignore_fields has %s, which the template does not set", path).On(entry.ID, "").
				At(entry.Place.Child("ignore_fields").Child(strconv.Itoa(i))).Fix("Check the spelling. A field that is not set is left alone as it is."))
		}
	}
	return problems
}
