package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// checkTakeovers names the existing objects that a changed graph would make children of its instances.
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
	var taken []string
	for _, instance := range stored {
		var before outcome
		if installed != nil {
			before = world.pass(ctx, installed, instance)
		}
		for key, child := range world.pass(ctx, next, world.readUnder(next, instance)).children {
			if _, isOld := before.children[key]; !isOld && world.wouldTakeOver(ctx, child.Ref, instance) {
				taken = append(taken, fmt.Sprintf("%s (for %s)", child.Ref, artifact.RefOf(instance)))
			}
		}
	}
	if len(taken) == 0 {
		return nil, world.err
	}
	slices.Sort(taken)
	return diag.List{diag.Warningf(diag.ObjectAdopted, "the changed definition has objects that exist already. KRO takes each over, and deletes it with its instance: %s", strings.Join(taken, ", ")).
		Fix("If something else manages one, give the new object another name, or only read it, with external_ref.")}, world.err
}
