package write

import (
	"cmp"
	"context"
	"errors"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Mode says how much a write really does.
type Mode int

// The modes.
const (
	// Real changes the cluster.
	Real Mode = iota
	// DryRun has the server check the write, and store nothing.
	DryRun
	// ReadOnly only reads.
	ReadOnly
)

// Request is one object to write.
type Request struct {
	Owner artifact.Owner
	Token string
	// Entry is the object's place in the inventory, with its last write.
	Entry artifact.Entry
	// Listed says that an earlier run had the object in its inventory.
	Listed bool
	// Inventories tells whether another instance still has the object.
	Inventories inventory.Store
	Declared    fields.Declared
	Policy      policy.Apply
	// Content, for a Job with rerun, is the digest by which it is told from its last run.
	Content string
	// Approve, if set, is asked before the object is replaced or adopted, and stops that by failing.
	Approve func(changes.Action) error
	// Fence, if set, is a new value for ownership.FenceAnnotation, and so forces a write.
	Fence string
	Mode  Mode
	// AssumeLive and SecretsChanged are those of fields.Basis.
	AssumeLive, SecretsChanged bool
	// AsIf, in a dry run, gives the live object as an earlier step of the apply will leave it.
	AsIf func(live cluster.Object) (cluster.Object, error)
	// Before, if set, is called ahead of each real write, and stops it by failing.
	Before func(context.Context) error
	// Remove deletes the object and waits until it is gone, so that it can be recreated.
	Remove func() error
}

// Outcome is the result of a write.
type Outcome struct {
	// Effect is Created, Updated, Unchanged, Adopted or Recreated, or Skipped for an object of someone else's that is used as it is.
	Effect report.Action
	// Before is nil if there was no object.
	Before, After cluster.Object
	// Original is Before as it was ahead of any request that may have gone through.
	Original cluster.Object
	// Entry is the request's, brought up to date.
	Entry artifact.Entry
	// Resumed means that an earlier create of the same instance had made the object.
	Resumed bool
	// MayHaveWritten means that some request went through, or got no clear answer.
	// MayHaveCreated is set beside an error, if a create got none.
	MayHaveWritten, MayHaveCreated bool
	// MayHaveDeleted means that a recreate has begun.
	MayHaveDeleted bool
	Warnings       diag.List
}

// ErrTerminating means that the object's name is not free yet.
var ErrTerminating = errors.New("an earlier object of that name is still being deleted")

// Claim is the instance's interest in the request's object.
func (r Request) Claim() ownership.Claim {
	return ownership.Claim{Owner: r.Owner, Token: r.Token, Entry: r.Entry, Recorded: r.Listed, Manager: r.Policy.FieldManager}
}

func (r Request) approve(action changes.Action) error {
	if r.Approve == nil {
		return nil
	}
	return r.Approve(action)
}

// basisFor says what the write of an object goes by. The verdict on a new object is zero.
func (r Request) basisFor(verdict ownership.Verdict) fields.Basis {
	last, lifecycle := r.Entry.Written, r.Entry.Lifecycle
	last.Manager = cmp.Or(last.Manager, r.Policy.FieldManager)
	basis := fields.Basis{
		Last: last, Cooperative: lifecycle.Management == policy.Cooperative, AssumeLive: r.AssumeLive, SecretsChanged: r.SecretsChanged,
		SoleWriter: r.Listed && verdict.Relation.IsHeld() && len(verdict.Others) == 0,
	}
	switch {
	case verdict.Adopted && lifecycle.Creation == policy.RequireExisting:
		basis.Origin = fields.Joined
	case verdict.Adopted:
		basis.Origin = fields.Adopted
	}
	// A plan shows what others have added only once the inventory says "replace".
	planned := last.Strategy == policy.Replace || (last.Strategy == "" && !basis.SoleWriter)
	basis.Exclusive = r.strategy() == policy.Replace && planned
	return basis
}

// strategy is the one in effect. A cooperative object is never replaced, as others' fields are to stay.
func (r Request) strategy() policy.ApplyStrategy {
	if r.Policy.Strategy == policy.Replace && r.Entry.Lifecycle.Management == policy.Cooperative {
		return policy.CreateOrPatch
	}
	return r.Policy.Strategy
}
