// Package offlinekro runs KRO's own graph builder and runtime without a
// cluster, to check the ResourceGraphDefinitions that we write.
package offlinekro

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/kubernetes-sigs/kro/api/v1alpha1"
	"github.com/kubernetes-sigs/kro/pkg/features"
	"github.com/kubernetes-sigs/kro/pkg/graph"
	kroschema "github.com/kubernetes-sigs/kro/pkg/graph/schema"
	"github.com/kubernetes-sigs/kro/pkg/runtime"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

var limits = graph.Config{MaxCollectionSize: policy.MaxCollection(policy.KRO), MaxCollectionDimensionSize: 10}

var enableOmit = sync.OnceValue(func() error {
	return features.FeatureGate.SetFromMap(map[string]bool{string(features.CELOmitFunction): true})
})

// cluster knows the built-in kinds, and takes any other for a namespaced kind of free form.
type cluster struct{ meta.RESTMapper }

func (cluster) ResolveSchema(kind schema.GroupVersionKind) (*spec.Schema, error) {
	if builtin := kinds.Schema(kind); builtin != nil {
		return builtin, nil
	}
	freeForm := *expr.ObjectSchema(nil)
	freeForm.AddExtension("x-kubernetes-preserve-unknown-fields", true)
	return expr.ObjectSchema(map[string]spec.Schema{
		"apiVersion": *spec.StringProperty(), "kind": *spec.StringProperty(),
		"metadata": kroschema.ObjectMetaSchema, "spec": freeForm, "status": freeForm,
	}), nil
}

func (cluster) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	mapping := &meta.RESTMapping{GroupVersionKind: kind.WithVersion(versions[0]), Scope: meta.RESTScopeNamespace}
	mapping.Resource, _ = meta.UnsafeGuessKindToResource(mapping.GroupVersionKind)
	if scope, _ := kinds.Scope(kind); scope == policy.Cluster {
		mapping.Scope = meta.RESTScopeRoot
	}
	return mapping, nil
}

// Graph is an RGD that KRO has accepted.
type Graph struct{ graph *graph.Graph }

// Build compiles an RGD as the controller would.
func Build(rgd any) (Graph, error) {
	var typed v1alpha1.ResourceGraphDefinition
	encoded, err := json.Marshal(rgd)
	if err := errors.Join(err, json.Unmarshal(encoded, &typed), enableOmit()); err != nil {
		return Graph{}, err
	}
	builder, err := graph.NewBuilder(nil, nil, graph.WithSchemaResolver(cluster{}), graph.WithRESTMapper(cluster{}))
	if err != nil {
		return Graph{}, err
	}
	built, err := builder.NewResourceGraphDefinition(&typed, limits)
	return Graph{built}, err
}

// Outcome is what KRO makes of an instance.
type Outcome struct {
	// Objects has the children of each node that is active and not waiting.
	Objects map[string][]map[string]any
	// Waiting lists the nodes that lack data.
	Waiting []string
	Status  map[string]any
}

// Run reconciles an instance whose spec has its defaults. Each object is live
// as soon as it is computed, with the fields that live has for its node laid
// over it. An external reference is what live has for it.
func (g Graph) Run(instance map[string]any, live map[string]map[string]any) (Outcome, error) {
	rt, err := runtime.FromGraph(g.graph, limits, runtime.WithInstance(&unstructured.Unstructured{Object: instance}))
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Objects: map[string][]map[string]any{}}
	for _, node := range rt.Nodes() {
		id := node.Spec.Meta.ID
		if err := outcome.reconcile(node, live[id]); runtime.IsDataPending(err) {
			outcome.Waiting = append(outcome.Waiting, id)
		} else if err != nil {
			return Outcome{}, fmt.Errorf("%s: %w", id, err)
		}
	}
	desired, err := rt.Instance().GetDesired()
	if err != nil {
		return Outcome{}, fmt.Errorf("status: %w", err)
	}
	outcome.Status, _ = desired[0].Object["status"].(map[string]any)
	return outcome, nil
}

func (o Outcome) reconcile(node *runtime.Node, live map[string]any) error {
	if ignored, err := node.IsIgnored(); ignored || err != nil {
		return err
	}
	desired, err := node.GetDesired()
	if err != nil {
		return err
	}
	objects, observed := []map[string]any{}, []*unstructured.Unstructured{}
	for _, object := range desired {
		objects = append(objects, object.Object)
		observed = append(observed, &unstructured.Unstructured{Object: overlay(object.Object, live)})
	}
	node.SetObserved(observed)
	if nodeType := node.Spec.Meta.Type; nodeType == graph.NodeTypeResource || nodeType == graph.NodeTypeCollection {
		o.Objects[node.Spec.Meta.ID] = objects
	}
	return nil
}

func overlay(base, fields map[string]any) map[string]any {
	for key, field := range fields {
		if nested, isObject := field.(map[string]any); isObject {
			below, _ := base[key].(map[string]any)
			field = overlay(below, nested)
		}
		base = expr.Keys(key).Set(base, field)
	}
	return base
}
