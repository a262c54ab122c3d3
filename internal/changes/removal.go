package changes

import (
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// successors holds what may take the place of an object that is no longer previewed, so that it is not deleted after all.
type successors struct {
	// unknown holds the unknown nodes. If one of them is new, any object may have moved to it.
	unknown    map[string]bool
	anyUnknown bool
	// unnamed holds the kinds of the objects that only the cluster can name, with their node or, if they are new, with none.
	unnamed map[nodeKind]bool
	// external holds the ExternalID of each object that is read, and singletons the singletons that are still used.
	external   map[string]bool
	singletons map[string]bool
}

func (c *comparison) successors() successors {
	s := successors{
		unknown: map[string]bool{}, anyUnknown: c.after.AllUnknown,
		unnamed: map[nodeKind]bool{}, external: map[string]bool{}, singletons: map[string]bool{},
	}
	for _, node := range c.after.UnknownNodes {
		s.unknown[node], s.anyUnknown = true, s.anyUnknown || c.countBefore[node] == 0
	}
	for node, pairs := range c.wanted {
		if singleton, inside := singletonOf(node); inside {
			s.singletons[singleton] = true
		}
		if first := pairs[0].now; slices.ContainsFunc(pairs, func(p pair) bool { return !IsNamed(p.now.Ref) }) {
			if c.countBefore[node] == 0 {
				node = ""
			}
			s.unnamed[nodeKind{node, first.GroupKind().Group, first.Kind}] = true
		}
	}
	for _, computed := range c.after.Computed {
		s.external[computed.External] = true
	}
	return s
}

// removals lists the objects that will or may be deleted or retained.
func (c *comparison) removals() Set {
	successors := c.successors()
	var set Set
	listed := map[identity]bool{}
	for i, id := range identities(c.before) {
		object := c.before.Objects[i]
		node, wanted := c.wantedBy[id]
		wanted = wanted && !c.isSupplanted(object, node)
		if listed[id] || wanted && !c.mayDrop(node, object) {
			continue
		}
		listed[id] = true
		change := c.removal(object, successors)
		group := object.GroupKind().Group
		switch {
		case wanted, successors.unnamed[nodeKind{object.Node, group, object.Kind}], successors.unnamed[nodeKind{"", group, object.Kind}]:
			change = change.uncertain(decidedLive)
			// The last apply has evaluated that data, and did not want an object that only the inventory lists.
			change.waitsForValue = !object.Unplanned
		case successors.anyUnknown, successors.unknown[object.Node]:
			change = change.uncertain(decidedAtApply)
		}
		set = append(set, change)
	}
	return set
}

// mayDrop reports whether an object that is still previewed may turn out not to be wanted.
func (c *comparison) mayDrop(node string, object Object) bool {
	existence := c.computedOf(node).Existence
	if existence == nil {
		return false
	}
	return object.Unplanned || c.changeIn(*existence, c.before.Computed[node].Existence) != No
}

func (c *comparison) removal(object Object, successors successors) Change {
	change := changeOf(object, Delete)
	change.Before = object.Manifest
	was := c.before.Policies[object.Node]
	singleton, inSingleton := singletonOf(object.Node)
	switch {
	case was.Deletion.OrRetain(c.after.Policies[object.Node].Deletion) == policy.Retain:
		change.Action = Retain
	case len(was.HookEvents) > 0:
		change.Certain, change.Reason = false, "if it is left from its run as a hook for "+was.events()
	case successors.external[ExternalID(object.Ref, c.before.Namespace)]:
		change.Action, change.Reason = Retain, "because the composition still reads it"
	case c.after.Target == policy.Direct && strings.HasSuffix(object.Node, artifact.InstanceID) && (!inSingleton || successors.singletons[singleton]):
		change.Reason, change.isPartOfMove = "as the target is now direct; its objects stay", true
	case c.after.Target == policy.Direct && artifact.IsGraphID(object.Node):
		change.Certain, change.Reason, change.isPartOfMove = false, "once its last instance has moved to direct", true
	case was.Deletion == policy.DeleteWhenUnused, inSingleton && !successors.singletons[singleton]:
		change.Certain, change.Reason = false, "unless it is still in use"
	case was.Existing == UseExisting:
		change.Certain, change.Reason = false, "unless it was there before the instance"
	case object.Unplanned:
		change.Reason = "because the inventory lists it and the configuration does not"
	}
	return change
}
