package preflight

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// Change is an edit of an instance, which may come with one of its definition.
type Change struct {
	Definition
	// Instance is the custom resource as it is to be. It may hold unknown values.
	Instance cluster.Object
	// Children lists the objects that the instance is known to have.
	Children []artifact.Entry
}

// Transition refuses a change that would cost an object its life on the way. The
// RGD is written first, so for a moment KRO runs the new graph with the old spec.
func (c *Checker) Transition(ctx context.Context, change Change) (diag.List, error) {
	digest := text(change.RGD, "metadata", "annotations", artifact.GraphAnnotation)
	rgd, err := c.client.GetManaged(ctx, artifact.RefOf(change.RGD))
	if rgd == nil || digest != "" && digest == text(rgd, "metadata", "annotations", artifact.GraphAnnotation) {
		return nil, err
	}
	live, err := c.client.Get(ctx, artifact.RefOf(change.Instance))
	if live == nil {
		return nil, err
	}
	// What keeps a graph from compiling is the definition's to report.
	graph, err := c.compileOnce(ctx, change.Definition, digest)
	if graph == nil {
		return nil, err
	}
	lost, err := c.lostOnTheWay(ctx, graph, live, change)
	if len(lost) == 0 {
		return nil, err
	}
	return diag.List{diag.Errorf(diag.UnsafeTransition,
		"the definition and the spec of %s both change, and between the two KRO would delete %s, only to make it again", artifact.RefOf(live), artifact.Enumerate(lost)).
		Fix("Make the change in two applies: first the schema and the spec, then the resources that depend on them. Or give the new field a default that keeps the object.")}, nil
}

func (c *Checker) compileOnce(ctx context.Context, d Definition, digest string) (*compiled, error) {
	compile := func() (*compiled, error) {
		graph, _, err := c.compile(ctx, d)
		return graph, err
	}
	if digest == "" {
		return compile()
	}
	stored, _ := c.graphs.LoadOrStore(digest, sync.OnceValues(compile))
	shared, _ := stored.(func() (*compiled, error))
	return shared()
}

// lostOnTheWay lists the children that the new spec has, or may have, and the old one is sure not to.
func (c *Checker) lostOnTheWay(ctx context.Context, graph *compiled, live cluster.Object, change Change) ([]artifact.Ref, error) {
	old, err := readUnder(graph.crd(), live)
	if err != nil {
		return nil, err
	}
	world := observer{client: c.client, seen: map[artifact.Ref]cluster.Object{}}
	observe := func(desired cluster.Object) cluster.Object {
		return overlay(world.get(ctx, artifact.RefOf(desired)), desired)
	}
	between, oldErr := graph.pass(old, observe)
	after, newErr := graph.pass(edited(live, change.Instance), observe)
	if err := errors.Join(oldErr, newErr, world.err); err != nil {
		return nil, err
	}
	for _, child := range change.Children {
		if after.undecided[child.Node] {
			after.children[child.Ref] = child.Node
		}
	}
	kept := map[artifact.Key]bool{}
	for ref := range between.children {
		kept[ref.Key()] = true
	}
	var lost []artifact.Ref
	for ref, node := range after.children {
		if !kept[ref.Key()] && !between.undecided[node] && text(world.get(ctx, ref), "metadata", "labels", artifact.KROInstanceIDLabel) == cluster.UID(live) {
			lost = append(lost, ref)
		}
	}
	slices.SortFunc(lost, func(a, b artifact.Ref) int { return strings.Compare(a.String(), b.String()) })
	return lost, world.err
}

// readUnder gives a stored instance as the server returns it once it has the CRD.
func readUnder(crd *extv1.CustomResourceDefinition, stored cluster.Object) (cluster.Object, error) {
	var internal apiextensions.JSONSchemaProps
	if err := extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &internal, nil); err != nil {
		return nil, err
	}
	structural, err := schema.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	instance := runtime.DeepCopyJSON(stored)
	pruning.Prune(instance, structural, true)
	defaulting.Default(instance, structural)
	return instance, nil
}

// edited gives an instance after its update, without the values that are not known yet.
func edited(live, desired cluster.Object) cluster.Object {
	known := replaceUnknown(desired, nil)
	return cluster.Object{
		"apiVersion": live["apiVersion"], "kind": live["kind"],
		"metadata": overlay(object(live, "metadata"), object(known, "metadata")), "spec": overlay(nil, object(known, "spec")),
	}
}

// observer reads each object once, and keeps the first error.
type observer struct {
	client *cluster.Client
	seen   map[artifact.Ref]cluster.Object
	err    error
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
