package preflight

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// checkDepartures refuses to take a child out of a running graph if the new
// definition still needs the object. KRO prunes whatever it no longer writes.
func (c *Checker) checkDepartures(ctx context.Context, d Definition) (diag.List, error) {
	live, err := c.client.Get(ctx, artifact.RefOf(d.RGD))
	if err != nil {
		return nil, err
	}
	hoists := text(d.RGD, "metadata", "annotations", artifact.HoistedAnnotation) != ""
	written, needed := keysOf(d.RGD, "template"), keysOf(d.RGD, "externalRef")
	for _, prerequisite := range d.Prerequisites {
		needed = append(needed, artifact.RefOf(prerequisite).Key())
	}
	var problems diag.List
	for _, resource := range resourcesOf(live) {
		id, ref := text(resource, "id"), artifact.RefOf(object(resource, "template"))
		hoisted := hoists && kinds.IsNamespace(ref.GroupKind())
		if !hoisted && (ref.Name == "" || !slices.Contains(needed, ref.Key()) || slices.Contains(written, ref.Key())) {
			continue
		}
		children, err := c.childrenOf(ctx, live, id, ref)
		switch {
		case err != nil:
			return nil, err
		case len(children) == 0:
		case hoisted:
			problems.Add(artifact.HoistRefused(children...).On(id, ""))
		default:
			problems.Add(diag.Errorf(diag.ChildPruned, "KRO owns %s, and would delete what the definition now only reads, or has as a prerequisite", artifact.Enumerate(children)).On(id, "").
				Fix("Keep the template. Or annotate each instance with kro.run/reconcile=suspended, remove the label %s from its object, "+
					"apply the composition alone, and remove the annotation.", artifact.KROPartOfLabel))
		}
	}
	return problems, nil
}

// keysOf gives the identities of an RGD's templates or external references, with their expressions as text.
func keysOf(rgd cluster.Object, field string) []artifact.Key {
	var keys []artifact.Key
	for _, resource := range resourcesOf(rgd) {
		keys = append(keys, artifact.RefOf(object(resource, field)).Key())
	}
	return keys
}

// childrenOf lists the objects of one node, of all instances, that KRO may prune.
func (c *Checker) childrenOf(ctx context.Context, rgd cluster.Object, id string, template artifact.Ref) ([]artifact.Ref, error) {
	kind := artifact.InstanceKind(rgd)
	marks := labels.Set{artifact.KROInstanceGroupLabel: kind.Group, artifact.KROInstanceKindLabel: kind.Kind, artifact.KRONodeLabel: id}
	return c.list(ctx, cluster.Selection{APIVersion: template.APIVersion, Kind: template.Kind, Labels: marks.String() + "," + artifact.KROPartOfLabel})
}
