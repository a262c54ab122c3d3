package changes

import "github.com/typekro/terraform-provider-typekro/internal/artifact"

// asHook qualifies the change of a chart's hook. It returns that of any other object as it is.
func (p Policy) asHook(change Change) Change {
	if len(p.HookEvents) > 0 {
		change.Certain, change.Reason, change.RestartsPods = false, "when it runs as a hook for "+p.events(), No
	}
	return change
}

func (p Policy) events() string { return artifact.Enumerate(p.HookEvents) }
