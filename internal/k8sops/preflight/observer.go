package preflight

import (
	"cmp"
	"context"
	"maps"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// observer runs graphs against the cluster. It reads each object once, and keeps the first error.
type observer struct {
	client *cluster.Client
	seen   map[artifact.Ref]cluster.Object
	err    error
	// countsAsAbsent tells the failed reads that are no error.
	countsAsAbsent func(error) bool
}

func newObserver(client *cluster.Client) *observer {
	return &observer{client: client, seen: map[artifact.Ref]cluster.Object{}, countsAsAbsent: isUnreadable}
}

// isUnreadable allows for KRO reading more than we may, and for an old spec that gives a name which no object can have.
func isUnreadable(err error) bool { return cluster.Is(err, cluster.Forbidden, cluster.Invalid) }

func (o *observer) get(ctx context.Context, ref artifact.Ref) cluster.Object {
	if _, read := o.seen[ref]; !read && o.err == nil {
		live, err := o.client.Get(ctx, ref)
		o.seen[ref] = live
		if !o.countsAsAbsent(err) {
			o.err = err
		}
	}
	return o.seen[ref]
}

// isChild reports whether KRO would prune an object that an instance no longer has.
func (o *observer) isChild(ctx context.Context, ref artifact.Ref, instance cluster.Object) bool {
	return ownership.IsKROChild(o.get(ctx, ref), artifact.RefOf(instance).AsOwner())
}

func (o *observer) wouldTakeOver(ctx context.Context, ref artifact.Ref, instance cluster.Object) bool {
	return ownership.WouldKROTakeOver(o.get(ctx, ref), artifact.RefOf(instance).AsOwner())
}

func (o *observer) pass(ctx context.Context, graph *compiled, instance cluster.Object) outcome {
	out, err := graph.pass(instance, func(desired cluster.Object) cluster.Object {
		return overlay(o.get(ctx, artifact.RefOf(desired)), desired)
	})
	o.err = cmp.Or(o.err, err)
	return out
}

// readUnder gives a stored instance as the server returns it once it has the graph's CRD.
func (o *observer) readUnder(graph *compiled, stored cluster.Object) cluster.Object {
	custom, err := kinds.NewCustomSchema(graph.crd().Spec.Versions[0].Schema.OpenAPIV3Schema)
	if err != nil {
		o.err = cmp.Or(o.err, err)
		return stored
	}
	instance, _ := custom.AsStored(stored)
	return instance
}

func overlay(base, over cluster.Object) cluster.Object {
	merged := cluster.Object{}
	maps.Copy(merged, base)
	for key, value := range over {
		if nested, isObject := value.(cluster.Object); isObject {
			value = overlay(object(base, key), nested)
		}
		merged[key] = value
	}
	return merged
}
