package preflight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// observer runs graphs against the cluster. It reads each object once, and keeps the first error.
type observer struct {
	client *cluster.Client
	seen   map[artifact.Ref]cluster.Object
	err    error
}

func newObserver(client *cluster.Client) *observer {
	return &observer{client: client, seen: map[artifact.Ref]cluster.Object{}}
}

func (o *observer) get(ctx context.Context, ref artifact.Ref) cluster.Object {
	if _, read := o.seen[ref]; !read && o.err == nil {
		live, err := o.client.Get(ctx, ref)
		// KRO may read more than we may, and the old spec may give a name that no object can have.
		if o.seen[ref] = live; !cluster.Is(err, cluster.Forbidden, cluster.Invalid) {
			o.err = err
		}
	}
	return o.seen[ref]
}

// isChild reports whether KRO would prune an object that an instance no longer has.
func (o *observer) isChild(ctx context.Context, ref artifact.Ref, instance cluster.Object) bool {
	return ownership.IsKROChild(o.get(ctx, ref), artifact.RefOf(instance).AsOwner())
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
	var internal apiextensions.JSONSchemaProps
	err := extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(graph.crd().Spec.Versions[0].Schema.OpenAPIV3Schema, &internal, nil)
	structural, unstructural := schema.NewStructural(&internal)
	if o.err = cmp.Or(o.err, err, unstructural); o.err != nil {
		return stored
	}
	instance := runtime.DeepCopyJSON(stored)
	pruning.Prune(instance, structural, true)
	defaulting.Default(instance, structural)
	return instance
}

// storedInstances gives none to a user who may not list them.
func (c *Checker) storedInstances(ctx context.Context, rgd cluster.Object) ([]cluster.Object, error) {
	kind := artifact.InstanceKind(rgd)
	if kind.Kind == "" {
		return nil, nil
	}
	instances, err := c.client.List(ctx, cluster.Selection{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind})
	if cluster.Is(err, cluster.Forbidden) {
		return nil, nil
	}
	return instances, err
}

func sorted(refs []artifact.Ref) []artifact.Ref {
	return slices.SortedFunc(slices.Values(refs), func(a, b artifact.Ref) int { return strings.Compare(a.String(), b.String()) })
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
