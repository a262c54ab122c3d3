package k8sops

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/singleton"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Caller is who asks for an operation.
type Caller struct {
	Host policy.Host
	// Token is the one that the instance's create returned, or an import found.
	// Terraform leaves it empty to create. The standalone host keeps no state,
	// and always leaves it empty: the inventory's is used.
	Token string
	// Inherited is the token of a predecessor that has left its objects to this
	// create. Going on with it, the host has the right one wherever the run ends.
	Inherited string
	// Override lets the standalone host change an instance that Terraform manages.
	Override bool
	// Known lists objects that the caller believes to be the instance's. They are
	// only read, and only if the inventory lacks them: their annotations then decide.
	// Objects in the instance's own namespace are found without it.
	Known []artifact.Ref
	// Imported says that the token is an import's, and no apply has succeeded since.
	// The instance may then be an RGD or an instance that has no ownership annotations yet.
	Imported bool
	// HelmRelease is the NAMESPACE/NAME of a release of Helm's whose objects a chart may take over, whatever its apply policy.
	HelmRelease string

	// holder is set if the instance is a singleton, and the caller one of its
	// holders. In an apply, membership is what it got by joining.
	holder     bool
	membership *singleton.Membership
}

// ApplyOptions tune Apply. Its time limit is that of the context.
type ApplyOptions struct {
	Caller
	// Secrets holds the values of the sensitive inputs, by name.
	Secrets map[string]string
	// Wait makes the apply end only when everything is ready.
	Wait bool
	// Rollback deletes what a failed run created. A cancelled run keeps it.
	Rollback bool
	// Restore is Rollback, and also puts back the objects that a failed run updated.
	Restore bool
	// Approval, unless nil, is what the plan named. Nothing else is deleted, recreated or adopted.
	Approval *changes.Approval
	// RunHook runs a hook. If it is nil, only hooks that are satisfied externally pass.
	RunHook func(ctx context.Context, node string, hook policy.Hook) error
	// Progress, if set, is told of each step, one call at a time.
	Progress func(report.Event)
}

// Result is what an apply did. It is valid when there are errors, too.
type Result struct {
	// Token is empty if the run left nothing in the cluster that is its own.
	Token string
	// Resumed means that a create found objects of an earlier one.
	Resumed bool
	// Restored means that the run failed, and left the instance's own objects and its inventory as they were.
	Restored bool
	Phase    artifact.Phase
	// Health is that of the objects as the run last saw them. It is empty if the run did not begin.
	Health readiness.State
	// Status has a leaf for each projection, which is nil if its data is missing.
	Status map[string]any
	// Done lists the ids of the resources that are now as planned, whether or not they are ready.
	Done []string
}

// State is an instance as the cluster has it.
type State struct {
	// Found is false only if the server said that nothing of the instance is there.
	Found bool `json:"-"`
	// Owner is complete, even if the one asked for came from artifact.ParseOwner.
	Owner  artifact.Owner `json:"owner"`
	Target policy.Target  `json:"target"`
	// Moving says that a change of the target has begun, and has not finished.
	Moving bool        `json:"moving,omitempty"`
	Host   policy.Host `json:"host"`
	Token  string      `json:"-"`
	// Digests are those of the last apply. They are empty if the inventory was
	// lost, or if they would cover inline Secret data.
	artifact.Digests
	// Phase is that of the last apply. It is also incomplete if the inventory was lost.
	Phase artifact.Phase `json:"phase"`
	// Health is the worst of the objects' at present. It is empty for a composition, and if that cannot be told.
	Health readiness.State `json:"health,omitempty"`
	// Arguments are those that the inventory has. Executor.Arguments may find more.
	Arguments artifact.Arguments `json:"-"`
	// IsSingleton is set only by List.
	IsSingleton bool `json:"-"`
	// KnowsReadiness is false if the inventory is too old to say what the entries' own tests are.
	KnowsReadiness bool     `json:"-"`
	Objects        []Object `json:"objects"`
	// Listed holds the objects that exist, those of its singletons too. Only a refresh sets it.
	Listed []artifact.Listed `json:"-"`
	// Drift is sorted by node. KRO's children have none: KRO repairs them.
	Drift []artifact.Drift `json:"drift,omitempty"`
	// Status is nil if the inventory was lost.
	Status map[string]any `json:"status"`
}

// Object is one of an instance's objects.
type Object struct {
	artifact.Ref
	Node string        `json:"node"`
	Role artifact.Role `json:"role"`
	// Health is empty if the object was not read. Reason says why it is not ready.
	Health  readiness.State `json:"health,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Missing bool            `json:"-"`
}

// Filter selects instances. An empty field selects all.
type Filter struct {
	// Kind is matched without regard to case.
	Kind, Namespace, Name string
}

// DeleteOptions tune Delete. Its time limit is that of the context.
type DeleteOptions struct {
	Caller
	// Approval, unless nil, is what the plan named. If there is more to delete, nothing is.
	Approval *changes.Approval
	// Progress, if set, is told of each step, one call at a time.
	Progress func(report.Event)
}

// DryRunOptions tune DryRun.
type DryRunOptions struct {
	Caller
	// Changing lists the ids of the resources whose preview differs from the last apply's.
	Changing []string
	// Moves says that the target may change, which is checked even if no resource does.
	Moves bool
	// ReadOnly sends no dry-run writes. Objects that are not ours, and the
	// immutable fields that package kinds knows, are still found.
	ReadOnly bool
	// Replaces says that the caller's token is that of a predecessor, which is deleted
	// first. Its objects are still in the way, so only definitions are checked.
	Replaces bool
}

// DiffOptions tune Diff.
type DiffOptions struct {
	Caller
	// Secrets holds the values of the sensitive inputs, by name.
	Secrets map[string]string
}

// Change is what an apply would do to one object.
type Change struct {
	Node string       `json:"node"`
	Ref  artifact.Ref `json:"resource"`
	// Action is Created, Updated, Adopted, Recreated, Deleted or Released.
	Action report.Action `json:"action"`
	// Live is nil for an object to be created, and Planned for one to be pruned.
	// Both lack status, our annotations and the server's bookkeeping. Secrets are masked,
	// and what only the apply can tell stands as its ${...} text.
	Live    map[string]any `json:"live,omitempty"`
	Planned map[string]any `json:"planned,omitempty"`
}
