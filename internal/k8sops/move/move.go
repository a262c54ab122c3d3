// Package move changes an instance's target in place. It runs ahead of an ordinary
// apply, and passes each object between us and KRO in one request, so that at any
// moment an object has either our ownership annotations or KRO's labels.
//
// Each step goes by the live objects and can be repeated. So a move that was cut
// short can be finished, or reversed by a move the other way.
package move

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Move takes one instance to the target of its plan.
type Move struct {
	Client   *cluster.Client
	Graph    *walk.Graph
	Tracker  *inventory.Tracker
	Reporter *report.Reporter
	// Token is the run's.
	Token string
	// UID is what schema.metadata.uid was on direct, if the instance has been there.
	UID string
	// Instance is the custom resource as it was before the run, or nil.
	Instance cluster.Object
	// Resumes says that an earlier run has begun this same move, and so has passed its checks.
	Resumes bool
	// Unnamed lists the nodes that may be active, and whose objects only the cluster can name.
	Unnamed []string
}

// Journal keeps the inventory ahead of a move.
type Journal interface {
	// SaveEarlier stores the inventory with the entries that the instance has now.
	SaveEarlier(context.Context) error
	// Check fails if another run has taken over.
	Check(context.Context) error
}

// IsDue reports whether an apply of a plan has to start with a move.
func IsDue(plan *artifact.Plan, earlier artifact.Inventory) bool {
	return !plan.Owner.IsDefinition() && len(earlier.Entries) > 0 && (earlier.Moving || earlier.Target != plan.Compiler.Target)
}

// FindInstance reads the custom resource that an inventory lists. It gives nil if there is none.
func FindInstance(ctx context.Context, client *cluster.Client, earlier artifact.Inventory) (cluster.Object, error) {
	listed := artifact.WithRole(earlier.Entries, artifact.RoleInstance)
	if len(listed) == 0 {
		return nil, nil
	}
	return client.Get(ctx, listed[0].Ref)
}

// ToKRO reports whether the new target is kro.
func (m *Move) ToKRO() bool { return m.Graph.Plan.Compiler.Target == policy.KRO }

// Run readies the objects for an apply on the new target. After a move to direct, the custom resource has no children, and can be deleted.
func (m *Move) Run(ctx context.Context, journal Journal) error {
	if m.ToKRO() {
		return m.handOver(ctx, journal)
	}
	return m.takeBack(ctx, journal)
}

func (m *Move) owner() artifact.Owner { return m.Graph.Plan.Owner }

func (m *Move) claim(entry artifact.Entry) ownership.Claim {
	return ownership.Claim{Owner: m.owner(), Token: m.Token, Entry: entry, Recorded: true}
}

// movable lists the instance's objects that one target writes and the other leaves to KRO.
func (m *Move) movable() []artifact.Entry {
	return slices.DeleteFunc(m.Tracker.Entries(), func(entry artifact.Entry) bool {
		planned, _ := m.Tracker.Declared(entry.Ref)
		return !isMovable(entry.Role) || planned.Role == artifact.RoleHoistedNamespace
	})
}

func isMovable(role artifact.Role) bool {
	return role == artifact.RoleApplication || role == artifact.RoleGraphChild
}

// edit gives what a live object has to become.
type edit func(entry artifact.Entry, live cluster.Object) (cluster.Object, error)

// patchEach sends an edit for each object that exists, and that the edit changes.
func (m *Move) patchEach(ctx context.Context, journal Journal, entries []artifact.Entry, change edit) error {
	return parallel.ForEach(ctx, entries, func(ctx context.Context, _ int, entry artifact.Entry) error {
		return write.Edit{Ref: entry.Ref, Manager: m.managerOf(entry), Before: journal.Check, Patch: func(live cluster.Object) (map[string]any, error) {
			if live == nil {
				return nil, nil
			}
			m.Reporter.Learn(live)
			changed, err := change(entry, live)
			return fields.MergePatch(live, changed), err
		}}.Send(ctx, m.Client)
	})
}

// managerOf names the field manager with which the plan writes an object.
func (m *Move) managerOf(entry artifact.Entry) string {
	if planned, declared := m.Tracker.Declared(entry.Ref); declared {
		entry = planned
	}
	if n := m.Graph.Node(entry.Node); n != nil && n.Apply != nil {
		return n.Apply.Effective().FieldManager
	}
	return policy.DefaultFieldManager
}
