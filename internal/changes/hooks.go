package changes

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// asHook qualifies the change of a chart's hook. It returns that of any other object as it is.
func (p Policy) asHook(change Change) Change {
	if len(p.HookEvents) > 0 {
		change.Certain, change.Reason, change.RestartsPods = false, "when it runs as a hook for "+p.events(), No
	}
	return change
}

func (p Policy) events() string { return artifact.Enumerate(p.HookEvents) }

// isSupplanted reports whether a node is a hook that takes the place of an ordinary object, which is then deleted.
func (c *comparison) isSupplanted(old Object, node string) bool {
	now := c.after.Policies[node]
	return old.Node != node && len(now.HookEvents) > 0 && now.Deletion != policy.Retain && len(c.before.Policies[old.Node].HookEvents) == 0
}
