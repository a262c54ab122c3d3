package k8sops

import (
	"context"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/approval"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cure"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/preflight"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/release"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/singleton"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/status"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
)

// Timeouts bound the waits that an operation makes within, or just after, its own time limit.
type Timeouts struct {
	// Record is how long past its end a run may take to write its inventory.
	Record time.Duration
	// Explain is how long past its end a run may look for Pods and events.
	Explain time.Duration
	// Rollback bounds a rollback, which often follows a timeout.
	Rollback time.Duration
	// Schema is for the server to publish the schema of a new kind.
	Schema time.Duration
	// Cure is for the server to take up a change, such as a raised quota, that lets it accept another object.
	Cure time.Duration
	// SingletonEdit is for a singleton's creator to make the same edit as another of its
	// holders. One apply often has both, in no particular order.
	SingletonEdit time.Duration
	// Recovery is for a failure from before the run to clear.
	Recovery time.Duration
	KRO      kro.Timeouts
}

// Executor runs operations on one cluster. It is safe for concurrent use. A
// process has one, so that two of its resources cannot create the same instance.
type Executor struct {
	// Timeouts may be changed before the first operation.
	Timeouts Timeouts

	client     *cluster.Client
	store      inventory.Store
	singletons singleton.Registry
	preflight  *preflight.Checker
	locks      locks
	settings   Settings
	// planned and applied hold what the dry runs and the applies of this process change.
	planned, applied cure.Changes
}

// New returns the executor of a cluster.
func New(client *cluster.Client) *Executor {
	e := &Executor{client: client, Timeouts: Timeouts{
		Record: 15 * time.Second, Explain: 3 * time.Second, Rollback: 2 * time.Minute,
		Schema: 15 * time.Second, Cure: 15 * time.Second, SingletonEdit: 15 * time.Second, Recovery: time.Minute, KRO: kro.DefaultTimeouts(),
	}}
	e.planned.Client, e.applied.Client, e.applied.Applying = client, client, true
	e.Configure(Settings{})
	return e
}

// Settings adapt an executor to its cluster.
type Settings struct {
	// InventoryNamespace is where compositions keep their inventories. An apply moves one
	// that is elsewhere. If it is empty, an inventory stays where it is.
	InventoryNamespace string
	NamespaceDefaults  []NamespaceDefault
}

// NamespaceDefault names objects that do not keep a Namespace from being deleted.
type NamespaceDefault = prune.NamespaceDefault

// Configure may be called before the first operation.
func (e *Executor) Configure(settings Settings) {
	e.settings, e.store = settings, inventory.NewStore(e.client).In(settings.InventoryNamespace)
	e.singletons = singleton.Registry{Client: e.client, Store: e.store, Delete: e.deleteSingleton}
	e.preflight = preflight.New(e.client, e.store)
}

func (e *Executor) schemas() walk.Schemas {
	return walk.Schemas{Client: e.client, Timeout: e.Timeouts.Schema}
}

func (e *Executor) statuses() status.Reader {
	return status.Reader{Client: e.client, Store: e.store, Schemas: e.schemas()}
}

func (e *Executor) gate(owner artifact.Owner, approved *changes.Approval) approval.Gate {
	return approval.Gate{Client: e.client, Singletons: e.singletons, Owner: owner, Approval: approved}
}

func (e *Executor) hookRunner(owner artifact.Owner, before func(context.Context) error, reporter *report.Reporter) release.Runner {
	return release.Runner{Client: e.client, Reporter: reporter, Owner: owner, Before: before, Explain: e.Timeouts.Explain}
}
