package plan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// addEntries makes the nodes of each entry. It takes them by id, so that
// nothing depends on the order in which a front end gives them.
func (c *capturing) addEntries() {
	entries := slices.SortedStableFunc(slices.Values(c.definition.Entries), func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) })
	for _, entry := range entries {
		c.groups[entry.ID] = []string{}
	}
	c.captureNested(entries)
	taken := map[string]bool{}
	for _, entry := range entries {
		valid := c.checkID(entry.ID, "resource id", entry.Place)
		c.refuseIdleOptions(entry)
		for _, node := range c.nodesOf(entry) {
			derived, place := node.ID != entry.ID, node.Place.Or(entry.Place)
			if taken[node.ID] || derived && c.groups[node.ID] != nil {
				c.report(diag.Errorf(diag.InvalidID, "two nodes have the id %q", node.ID).At(place).
					Fix("Rename one, or remove it if it is the same object twice. A nested node's id is its entry's id followed by its own."))
				continue
			}
			if valid && derived {
				c.checkID(node.ID, "resource id", place)
			}
			taken[node.ID] = true
			c.groups[entry.ID] = append(c.groups[entry.ID], node.ID)
			c.Nodes = append(c.Nodes, c.withOptions(node, entry))
		}
		if len(c.Nodes) > MaxNodes {
			return
		}
	}
}

func (c *capturing) nodesOf(entry Entry) []Node {
	switch {
	case entry.Template != nil:
		return []Node{objectNode(entry.ID, entry.Template, entry.Place)}
	case entry.ExternalRef != nil:
		node := objectNode(entry.ID, entry.ExternalRef, entry.Place)
		node.Kind, node.Lifecycle = ExternalNode, policy.External()
		return []Node{node}
	case entry.Hook != nil:
		return []Node{{ID: entry.ID, Kind: HookNode, Hook: entry.Hook, Intent: policy.Intent{Lifecycle: policy.Owned()}, Place: entry.Place}}
	case entry.Nested != nil:
		return c.nestedNodes(entry)
	case entry.Chart != nil:
		return c.chartNodes(entry)
	default:
		c.warnOfHelmHooks(entry)
		objects := c.asKubectlApplies(entry.Manifests)
		nodes := make([]Node, len(objects))
		for i, id := range objectIDs(objects) {
			nodes[i] = objectNode(id, objects[i], objects[i].Place.Or(entry.Place))
		}
		return nodes
	}
}

func objectNode(id string, object *expr.Value, place diag.Place) Node {
	return Node{ID: id, Kind: ResourceNode, Place: place, Intent: policy.Intent{Desired: object, Lifecycle: policy.Owned()}}
}

// withoutStrayNamespaces drops the namespace of each cluster-scoped object, as
// kubectl does: generators often put one on everything.
func withoutStrayNamespaces(objects []*expr.Value) []*expr.Value {
	cleaned := slices.Clone(objects)
	for i, object := range objects {
		if scope, _ := kinds.Scope(typeOf(object).GroupKind()); scope == policy.Cluster && object.Get("metadata", "namespace") != nil {
			cleaned[i] = object.WithPath(nil, "metadata", "namespace")
		}
	}
	return cleaned
}

// refuseIdleOptions reports the options that would do nothing for the entry.
func (c *capturing) refuseIdleOptions(entry Entry) {
	given := map[string]bool{
		"for_each": len(entry.ForEach) > 0, "ready_when": len(entry.ReadyWhen) > 0, "slot": entry.Slot != "",
		"resource_scope": entry.ResourceScope != "", "readiness": entry.Readiness.Text != "", "owned_by": entry.OwnedBy.Text != "",
		"ignore_fields": len(entry.IgnoreFields) > 0, "lifecycle": entry.Lifecycle != LifecycleOptions{}, "delete_after": len(entry.DeleteAfter) > 0,
		"failed_when": len(entry.FailedWhen) > 0, "rerun": entry.Rerun != "",
	}
	var what string
	var idle []string
	switch {
	case entry.ExternalRef != nil:
		what, idle = "an external_ref, which is only read", []string{"for_each", "slot", "owned_by", "ignore_fields", "lifecycle", "delete_after", "rerun"}
	case entry.Hook != nil:
		what, idle = "a hook, which is no object", []string{
			"for_each", "ready_when", "failed_when", "slot", "resource_scope", "readiness", "owned_by", "ignore_fields", "lifecycle", "delete_after", "rerun",
		}
	case entry.Nested != nil && entry.Nested.Singleton != "":
		what, idle = "a singleton, whose objects belong to no one instance", []string{"for_each", "slot", "resource_scope", "readiness", "owned_by", "ignore_fields", "lifecycle", "rerun"}
	case entry.Nested != nil:
		what, idle = "a nested composition", []string{"for_each", "resource_scope"}
	case entry.Chart != nil:
		what, idle = "a chart, which has many objects", []string{"for_each", "ready_when", "failed_when"}
	case entry.Template == nil:
		what, idle = "manifests, which are literal", []string{"for_each", "ready_when", "failed_when"}
	}
	for _, option := range idle {
		if given[option] {
			c.report(diag.Errorf(diag.InvalidArgument, "%s cannot be used with %s", option, what).On(entry.ID, "").
				At(entry.Place.Child(option)).Fix("Remove it, or set it on a template."))
		}
	}
}

// withOptions gives a node the options of the entry that it comes from.
func (c *capturing) withOptions(node Node, entry Entry) Node {
	node.Activation = slices.Concat(entry.IncludeWhen, node.Activation)
	if node.ID == entry.ID {
		node.Readiness.ReadyWhen = slices.Concat(node.Readiness.ReadyWhen, entry.ReadyWhen)
		node.Readiness.FailedWhen = slices.Concat(node.Readiness.FailedWhen, entry.FailedWhen)
	}
	if node.isChartState() && entry.Lifecycle.Deletion == policy.Retain {
		node.Lifecycle.Deletion = policy.Retain
	}
	if node.Desired == nil || node.isChartState() {
		return node
	}
	if entry.Template != nil {
		node.Iteration = entry.ForEach
	}
	if _, builtin := kinds.Scope(typeOf(node.Desired).GroupKind()); !builtin || entry.Manifests == nil && entry.Chart == nil {
		node.Identity.Scope = cmp.Or(entry.ResourceScope, node.Identity.Scope)
	}
	if node.Kind == ResourceNode {
		node.Slot = cmp.Or(entry.Slot, node.Slot)
		node.IgnoreFields = slices.Concat(node.IgnoreFields, entry.IgnoreFields)
		node.Lifecycle = c.lifecycle(node.Lifecycle, entry)
		if isJob(node.Desired) {
			node.Rerun = cmp.Or(entry.Rerun, node.Rerun)
		}
	}
	if name := entry.Readiness; name.Text != "" && (node.Kind == ResourceNode || node.ID == entry.ID) {
		var known bool
		if node.Readiness.Strategy, known = readiness.Named(name.Text); !known {
			c.report(diag.Errorf(diag.InvalidArgument, "there is no readiness strategy %q", name.Text).On(entry.ID, "").
				At(name.Place).Suggest(name.Text, readiness.Names()))
		}
	}
	return node
}

// checkIgnoredFields reports a path of ignore_fields that no object of its entry sets.
func (c *capturing) checkIgnoredFields() {
	nodes := ByID(c.Nodes)
	for _, entry := range c.definition.Entries {
		c.checkIgnoredPaths(entry, c.groups[entry.ID], nodes)
	}
}

func (c *capturing) checkIgnoredPaths(entry Entry, ids []string, nodes map[string]*Node) {
	for i, path := range entry.IgnoreFields {
		if !c.open && !c.lacksChartObjects() && !slices.ContainsFunc(ids, func(id string) bool { return sets(nodes[id].Desired, path) }) {
			c.report(diag.Warningf(diag.InvalidArgument, "ignore_fields has %s, which the template does not set", path).On(entry.ID, "").
				At(entry.Place.Child("ignore_fields").Child(strconv.Itoa(i))).Fix("Check the spelling. A field that is not set is left alone as it is."))
		}
	}
}
