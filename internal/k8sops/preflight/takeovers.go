package preflight

import (
	"context"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Takeover is an existing object that KRO is about to make a child of an instance.
type Takeover struct {
	Owner artifact.Owner
	Node  string
	Live  cluster.Object
	// MayTakeRetained allows an object that another instance has retained.
	MayTakeRetained bool
}

// JudgeTakeover gives the error that refuses a takeover, or else the warning that names it.
func (c *Checker) JudgeTakeover(ctx context.Context, t Takeover) (diag.Diagnostic, error) {
	ref := artifact.RefOf(t.Live)
	verdict, err := ownership.Classify(t.Live, ownership.Claim{Owner: t.Owner})
	if err != nil {
		return diag.Diagnostic{}, err
	}
	held, err := c.store.IsHeldByOther(ctx, verdict, ref)
	retainedBy := verdict.Live.RetainedFrom
	if verdict.Deletion == policy.Retain {
		retainedBy = verdict.Holder
	}
	const takes, keepOut = ", and KRO would take it over and delete it with %s", "Give the object another name, or only read it, with external_ref."
	switch {
	case held:
		return diag.Errorf(diag.ObjectExists, "%s belongs to %s"+takes, ref, verdict.Holder, t.Owner).On(t.Node, "").Fix(keepOut), err
	case retainedBy != "" && retainedBy != t.Owner.ID() && !t.MayTakeRetained:
		return diag.Errorf(diag.ObjectExists, "%s was retained by %s"+takes, ref, retainedBy, t.Owner).On(t.Node, "").
			Fix(keepOut+" To hand it to KRO, set %s.", policy.PatchExisting), err
	}
	return diag.Warningf(diag.ObjectAdopted, "%s exists, and KRO takes it over and deletes it with %s", ref, t.Owner).On(t.Node, ""), err
}

// HidesChild reports whether a failed read of a new child is no reason to stop. KRO could not write a kind whose webhook is down either.
func HidesChild(err error) bool { return isUnreadable(err) || cluster.Is(err, cluster.WebhookNotReady) }

// checkTakeovers judges the existing objects that a changed graph would make children of its instances.
// KRO takes them without asking, also for instances that no plan of this run looks at.
func (c *Checker) checkTakeovers(ctx context.Context, live cluster.Object, d Definition, next *compiled) (diag.List, error) {
	if !ChangesSpec(live, d.RGD) {
		return nil, nil
	}
	stored, err := c.storedInstances(ctx, live)
	if len(stored) == 0 {
		return nil, err
	}
	installed, _, err := c.compile(ctx, Definition{RGD: live, Singletons: d.Singletons})
	if err != nil {
		return nil, err
	}
	world := newObserver(c.client)
	world.countsAsAbsent = HidesChild
	var taken []Takeover
	for _, instance := range stored {
		var before outcome
		if installed != nil {
			before = world.pass(ctx, installed, instance)
		}
		for key, child := range world.pass(ctx, next, world.readUnder(next, instance)).children {
			if _, isOld := before.children[key]; !isOld && world.wouldTakeOver(ctx, child.Ref, instance) {
				// Only an instance has an apply policy, so a retained object is left to its own plan to refuse.
				taken = append(taken, Takeover{Owner: artifact.RefOf(instance).AsOwner(), Node: child.node, Live: world.get(ctx, child.Ref), MayTakeRetained: true})
			}
		}
	}
	if world.err != nil {
		return nil, world.err
	}
	verdicts, err := parallel.Map(taken, func(t Takeover) (diag.Diagnostic, error) { return c.JudgeTakeover(ctx, t) })
	if err != nil {
		return nil, err
	}
	slices.SortFunc(verdicts, func(a, b diag.Diagnostic) int { return strings.Compare(a.Message, b.Message) })
	return verdicts, nil
}
