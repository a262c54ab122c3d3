// Package preflight predicts what KRO would make of a ResourceGraphDefinition,
// with KRO's own compiler and the cluster's schemas. It only reads.
//
// Asking afterwards is too late: KRO stores any RGD, and runs a new graph for
// every instance before it has checked the CRD that goes with it.
package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/instances"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
)

// Checker checks definitions against one cluster. It is safe for concurrent use.
type Checker struct {
	client *cluster.Client
	store  inventory.Store
	// graphs holds, by digest, what the instances of one definition share in Transition.
	graphs sync.Map
}

// New returns the checker of a cluster.
func New(client *cluster.Client, store inventory.Store) *Checker {
	return &Checker{client: client, store: store}
}

// Definition is an RGD that is about to be written.
type Definition struct {
	// RGD may hold unknown values. What depends on them is not checked.
	RGD cluster.Object
	// Prerequisites are written first, so their CRDs count for more than the cluster's.
	Prerequisites []cluster.Object
	// Singletons are the RGDs that are written first, so the kinds that KRO will make of them count too.
	Singletons []cluster.Object
	// Fresh says that the cluster's RGD and CRD of these names will be deleted first.
	Fresh bool
}

// Check reports what KRO would refuse or ignore of a definition, and what it
// would destroy unasked. The error is that of a request.
func (c *Checker) Check(ctx context.Context, d Definition) (diag.List, error) {
	problems, err := c.check(ctx, d)
	renamed := artifact.RenamedIn(d.RGD)
	for i, problem := range problems {
		problems[i].Node = renamed.AsWritten(problem.Node)
	}
	return problems, err
}

func (c *Checker) check(ctx context.Context, d Definition) (diag.List, error) {
	next, problems, err := c.compile(ctx, d)
	if err != nil || d.Fresh {
		return problems, err
	}
	found, err := c.checkCRD(ctx, d.RGD, next)
	problems.Add(found...)
	if err != nil {
		return problems, err
	}
	found, err = c.checkSuccession(ctx, d, next)
	return append(problems, found...), err
}

// checkSuccession looks at the children of the RGD that is there now. next is nil if the graph was not compiled.
func (c *Checker) checkSuccession(ctx context.Context, d Definition, next *compiled) (diag.List, error) {
	live, err := c.client.Get(ctx, artifact.RefOf(d.RGD))
	if live == nil {
		return nil, err
	}
	problems, err := c.checkDepartures(ctx, live, d, next)
	if err != nil || next == nil {
		return problems, err
	}
	nulls, nullsErr := c.checkWrittenNulls(ctx, live, d, next)
	takeovers, err := c.checkTakeovers(ctx, live, d, next)
	return slices.Concat(problems, nulls, takeovers), cmp.Or(nullsErr, err)
}

// compile gives nil if KRO would refuse the graph, or if too much is unknown to tell.
func (c *Checker) compile(ctx context.Context, d Definition) (*compiled, diag.List, error) {
	known, missing, err := c.catalogOf(ctx, d)
	rgd := withStandIns(d.RGD)
	if err != nil || len(missing) > 0 || known.incomplete || !expr.IsConcrete(rgd) {
		return nil, missing, err
	}
	graph, err := compile(rgd, known)
	if !expr.IsConcrete(d.RGD) {
		return graph, nil, nil // a stand-in may be at fault; the apply checks the real value
	}
	if err == nil && isSparse(rgd["spec"]) {
		_, err = compile(expr.Keys("spec", "resources").Set(rgd, spelledOut(resourcesOf(rgd))), known)
	}
	if err != nil {
		return nil, diag.From(err, diag.GraphRefused), nil
	}
	return graph, checkSingletonReads(d, graph, known), nil
}

// ChangesSpec reports whether two RGDs differ in more than their metadata.
func ChangesSpec(before, after cluster.Object) bool {
	return len(fields.Changes(object(before, "spec"), object(after, "spec"))) > 0
}

// Reach warns of the instances that a change of an RGD's spec gets to.
func (c *Checker) Reach(ctx context.Context, rgd cluster.Object) (diag.List, error) {
	live, err := c.client.Get(ctx, artifact.RefOf(rgd))
	if live == nil || !ChangesSpec(live, rgd) {
		return nil, err
	}
	stored, err := c.storedInstances(ctx, rgd)
	if len(stored) == 0 {
		return nil, err
	}
	count := "its instance"
	if len(stored) > 1 {
		count = fmt.Sprintf("all its %d instances", len(stored))
	}
	return diag.List{diag.Warningf(diag.InstancesRolled, "KRO will run the changed definition at once for %s: %s", count, artifact.Enumerate(refsOf(stored))).
		Fix("That includes any that this configuration does not manage. To move instances one by one, make a second composition with another kind.")}, nil
}

// storedInstances gives none to a user who may not list them.
func (c *Checker) storedInstances(ctx context.Context, rgd cluster.Object) ([]cluster.Object, error) {
	stored, err := instances.Of(ctx, c.client.List, rgd)
	if cluster.Is(err, cluster.Forbidden) {
		return nil, nil
	}
	return stored, err
}

func refsOf(objects []cluster.Object) []artifact.Ref {
	refs := make([]artifact.Ref, len(objects))
	for i, listed := range objects {
		refs[i] = artifact.RefOf(listed)
	}
	return refs
}

func sorted(refs []artifact.Ref) []artifact.Ref {
	return slices.SortedFunc(slices.Values(refs), func(a, b artifact.Ref) int { return strings.Compare(a.String(), b.String()) })
}

func resourcesOf(rgd cluster.Object) []any {
	resources, _ := object(rgd, "spec")["resources"].([]any)
	return resources
}

func object(tree any, path ...string) cluster.Object {
	value, _ := expr.Keys(path...).Get(tree)
	found, _ := value.(cluster.Object)
	return found
}
