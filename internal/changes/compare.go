package changes

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Compare returns what an apply does to get from one snapshot to the other.
func Compare(before, after Snapshot) Set {
	c := newComparison(before, after)
	var set Set
	for _, node := range slices.Sorted(maps.Keys(c.wanted)) {
		set = append(set, c.changesOf(node)...)
	}
	set = append(set, c.unknownNodes()...)
	return append(set, c.removals()...).sorted()
}

// Recreate is Compare for an instance that is destroyed and then created again.
func Recreate(before, after Snapshot) Set {
	set := Compare(before, Snapshot{})
	deleted := map[artifact.Key]int{}
	for i, change := range set {
		if change.Action == Delete && IsNamed(change.Ref) {
			deleted[keyOf(change.Ref, before.Namespace)] = i
		}
	}
	for _, created := range Compare(Snapshot{}, after) {
		i, replaces := deleted[keyOf(created.Ref, after.Namespace)]
		if !replaces {
			set = append(set, created)
			continue
		}
		replaced := &set[i]
		replaced.Action, replaced.After, replaced.RestartsPods = Replace, created.After, yesIf(hasPods(created.Ref))
		if replaced.Certain {
			replaced.Reason = "because the instance is replaced"
		} else {
			replaced.RestartsPods = min(replaced.RestartsPods, Maybe)
		}
		if replaced.Before != nil && replaced.After != nil {
			replaced.Fields = Diff(replaced.Before, replaced.After)
		}
	}
	return set.sorted()
}

// identity pairs an object of one snapshot with its counterpart in the other.
type identity struct {
	artifact.Key
	// node and ordinal tell apart the objects that only the cluster can name.
	node    string
	ordinal int
}

func identities(s Snapshot) []identity {
	ids, seen := make([]identity, len(s.Objects)), map[identity]int{}
	for i, object := range s.Objects {
		id := identity{Key: keyOf(object.Ref, s.Namespace)}
		if !IsNamed(object.Ref) {
			id.node = object.Node
			seen[id]++
			id.ordinal = seen[id]
		}
		ids[i] = id
	}
	return ids
}

// pair is a wanted object, and what it was before, if anything.
type pair struct {
	old *Object
	now Object
}

type comparison struct {
	before, after Snapshot
	// wanted holds the objects after the apply, by node, and wantedBy the node of each.
	wanted   map[string][]pair
	wantedBy map[identity]string
	// countBefore counts the objects before the apply, by node.
	countBefore map[string]int
	// results holds the changes of each node that has been compared.
	results map[string]Set
}

func newComparison(before, after Snapshot) *comparison {
	c := &comparison{
		before: before, after: after,
		wanted: map[string][]pair{}, wantedBy: map[identity]string{}, countBefore: map[string]int{}, results: map[string]Set{},
	}
	old := map[identity]*Object{}
	for i, id := range identities(before) {
		object := &before.Objects[i]
		if old[id] == nil || !object.Unplanned {
			old[id] = object
		}
		c.countBefore[object.Node]++
	}
	for i, id := range identities(after) {
		object := after.Objects[i]
		was := old[id]
		if was != nil && c.isSupplanted(*was, object.Node) {
			was = nil
		}
		c.wanted[object.Node] = append(c.wanted[object.Node], pair{was, object})
		// A chart may have an ordinary object and a hook of one name. The former decides whether it stays.
		if _, taken := c.wantedBy[id]; !taken || len(after.Policies[object.Node].HookEvents) == 0 {
			c.wantedBy[id] = object.Node
		}
	}
	return c
}

// policyOf returns a node's policy after the apply. One that is not known yet may allow a replacement.
func (c *comparison) policyOf(node string) Policy {
	if !c.after.PoliciesUnknown {
		return c.after.Policies[node]
	}
	assumed := c.before.Policies[node]
	assumed.Recreate = assumed.Deletion != policy.Retain
	return assumed
}

// changesOf compares the wanted objects of a node. Those of the nodes that it reads are compared first.
func (c *comparison) changesOf(node string) Set {
	if set, compared := c.results[node]; compared {
		return set
	}
	c.results[node] = nil // so that a cycle in a damaged state ends
	recomputed := c.recomputedFields(node)
	var set Set
	for _, p := range c.wanted[node] {
		if p.old == nil {
			set = append(set, c.creation(p.now))
		} else if change, differs := c.update(*p.old, p.now, recomputed); differs {
			set = append(set, change)
		}
		if p.old != nil && !p.old.Unplanned && c.before.Incomplete && c.policyOf(node).adopts() {
			set = append(set, changeOf(p.now, Adopt).uncertain("if the unfinished apply did not"))
		}
	}
	for i := range set {
		set[i] = c.policyOf(node).asHook(set[i])
	}
	c.results[node] = set
	return set
}

func (c *comparison) creation(object Object) Change {
	change := changeOf(object, Create)
	change.After = object.Manifest
	switch c.policyOf(object.Node).Existing {
	case RequireExisting:
		change.Action = Adopt
	case AdoptExisting:
		change.Action = Adopt
		return change.uncertain("if it exists, and is created otherwise")
	case UseExisting:
		return change.uncertain("unless it exists")
	}
	if c.computedOf(object.Node).Existence != nil && IsNamed(object.Ref) {
		return change.uncertain(decidedLive)
	}
	return change
}

// The reasons why a change is uncertain.
const (
	decidedAtApply = "depending on a value that is not known until the apply"
	decidedLive    = "depending on data in the cluster"
)

// unknownNodes stands for what the nodes that cannot be previewed may create or update.
func (c *comparison) unknownNodes() Set {
	nodes := c.after.UnknownNodes
	if c.after.AllUnknown {
		nodes = []string{""}
	}
	var set Set
	for _, node := range nodes {
		change := Change{Node: node, Action: Create}
		if c.policyOf(node).adopts() {
			change.Action = Adopt
		}
		set = append(set, change.uncertain(decidedAtApply))
	}
	return set
}
