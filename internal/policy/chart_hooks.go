package policy

// HookEvent is a moment at which Helm runs hooks.
type HookEvent string

// The events whose hooks are run.
const (
	PreInstall  HookEvent = "pre-install"
	PostInstall HookEvent = "post-install"
	PreUpgrade  HookEvent = "pre-upgrade"
	PostUpgrade HookEvent = "post-upgrade"
	PreDelete   HookEvent = "pre-delete"
	PostDelete  HookEvent = "post-delete"
)

// String implements fmt.Stringer.
func (e HookEvent) String() string { return string(e) }

// IsUpgrade reports whether the event is part of an upgrade.
func (e HookEvent) IsUpgrade() bool { return e == PreUpgrade || e == PostUpgrade }

// IsDelete reports whether the event is part of an uninstall.
func (e HookEvent) IsDelete() bool { return e == PreDelete || e == PostDelete }

// PrecedesWrites reports whether the event comes before the chart's objects are written.
func (e HookEvent) PrecedesWrites() bool { return e == PreInstall || e == PreUpgrade }

// HelmHook is what the annotations of a hook say, in Helm's words.
type HelmHook struct {
	Events         []HookEvent `json:"events"`
	DeletePolicies []string    `json:"deletePolicies,omitempty"`
	// Position orders the hooks of a chart: by weight, name and kind.
	Position int `json:"position"`
}
