package preflight

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// checkDepartures refuses to take a child out of a running graph if the new
// definition still needs the object. KRO prunes whatever it no longer writes.
func (c *Checker) checkDepartures(ctx context.Context, live cluster.Object, d Definition, next *compiled) (diag.List, error) {
	hoists := cluster.Text(d.RGD, "metadata", "annotations", artifact.HoistedAnnotation) != ""
	written, needed := keysOf(d.RGD, "template"), keysOf(d.RGD, "externalRef")
	for _, prerequisite := range d.Prerequisites {
		needed = append(needed, artifact.RefOf(prerequisite).Key())
	}
	onlyNeeded := sync.OnceValues(func() (map[artifact.Key]bool, error) { return c.onlyNeeded(ctx, d, next) })
	var problems diag.List
	for _, resource := range resourcesOf(live) {
		id, ref := cluster.Text(resource, "id"), artifact.RefOf(object(resource, "template"))
		hoisted, stays := hoists && kinds.IsNamespace(ref.GroupKind()), slices.Contains(written, ref.Key())
		if !hoisted && !slices.ContainsFunc(needed, func(key artifact.Key) bool { return key.Group == ref.Key().Group && key.Kind == ref.Kind }) {
			continue
		}
		children, err := c.childrenOf(ctx, live, id, ref)
		if len(children) > 0 && !hoisted && (stays || !slices.Contains(needed, ref.Key())) {
			// The texts of the names do not tell, so it takes the objects that they give.
			var lost map[artifact.Key]bool
			lost, err = onlyNeeded()
			children = slices.DeleteFunc(children, func(child artifact.Ref) bool { return !lost[child.Key()] })
		}
		switch {
		case stays && cluster.Is(err, cluster.Forbidden):
		case err != nil:
			return nil, err
		case len(children) == 0:
		case hoisted:
			problems.Add(artifact.HoistRefused(children...).On(id, ""))
		default:
			problems.Add(childPruned(id, children))
		}
	}
	return problems, nil
}

func childPruned(node string, children []artifact.Ref) diag.Diagnostic {
	return diag.Errorf(diag.ChildPruned, "KRO owns %s, and would delete what is now only read, or is a prerequisite", artifact.Enumerate(children)).On(node, "").
		Fix("Keep it a child. Or annotate each instance with kro.run/reconcile=suspended, remove the label %s from its object, "+
			"apply the composition alone or the instance with %s, and remove the annotation.", artifact.KROPartOfLabel, diag.Text{Provider: "wait = false", CLI: "--wait=false"})
}

// onlyNeeded gives the objects that a definition reads or has as prerequisites, and writes for no instance.
func (c *Checker) onlyNeeded(ctx context.Context, d Definition, next *compiled) (map[artifact.Key]bool, error) {
	needed := map[artifact.Key]bool{}
	for _, prerequisite := range d.Prerequisites {
		needed[artifact.RefOf(prerequisite).Key()] = true
	}
	if next == nil {
		return needed, nil
	}
	instances, err := c.storedInstances(ctx, d.RGD)
	if err != nil {
		return nil, err
	}
	world := newObserver(c.client)
	var written []artifact.Key
	for _, instance := range instances {
		out := world.pass(ctx, next, world.readUnder(next, instance))
		for key := range out.read {
			needed[key] = true
		}
		for key := range out.children {
			written = append(written, key)
		}
	}
	for _, key := range written {
		delete(needed, key)
	}
	return needed, world.err
}

// keysOf gives the identities of an RGD's templates or external references, with their expressions as text.
func keysOf(rgd cluster.Object, field string) []artifact.Key {
	var keys []artifact.Key
	for _, resource := range resourcesOf(rgd) {
		if ref := artifact.RefOf(object(resource, field)); ref.Name != "" && cluster.Text(resource, "id") != artifact.SecretsVariable {
			keys = append(keys, ref.Key())
		}
	}
	return keys
}

// childrenOf lists the objects of one node, of all instances, that KRO may prune.
func (c *Checker) childrenOf(ctx context.Context, rgd cluster.Object, id string, template artifact.Ref) ([]artifact.Ref, error) {
	kind := artifact.InstanceKind(rgd)
	selector := labels.Set{artifact.KROInstanceGroupLabel: kind.Group, artifact.KROInstanceKindLabel: kind.Kind, artifact.KRONodeLabel: id}
	children, err := c.client.ListMetadata(ctx, cluster.Selection{APIVersion: template.APIVersion, Kind: template.Kind, Labels: selector.String() + "," + artifact.KROPartOfLabel})
	return refsOf(children), err
}
