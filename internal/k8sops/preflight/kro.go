package preflight

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kubernetes-sigs/kro/api/v1alpha1"
	krocel "github.com/kubernetes-sigs/kro/pkg/cel"
	"github.com/kubernetes-sigs/kro/pkg/features"
	"github.com/kubernetes-sigs/kro/pkg/graph"
	"github.com/kubernetes-sigs/kro/pkg/graph/crd/compat"
	krometadata "github.com/kubernetes-sigs/kro/pkg/metadata"
	kroruntime "github.com/kubernetes-sigs/kro/pkg/runtime"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// This file is all that the package takes from KRO, whose API moves.

// limits are the controller's defaults.
var limits = graph.Config{MaxCollectionSize: policy.MaxCollection(policy.KRO), MaxCollectionDimensionSize: 10}

// allowOmit opens a gate that is global to the process. Whether the controller
// has it open, no API object tells.
var allowOmit = sync.OnceValue(func() error {
	return features.FeatureGate.SetFromMap(map[string]bool{string(features.CELOmitFunction): true})
})

// compiled is an RGD as the controller runs it.
type compiled struct{ graph *graph.Graph }

func (c compiled) crd() *extv1.CustomResourceDefinition { return c.graph.CRD }

// compile runs the controller's own compile step.
func compile(rgd cluster.Object, known *catalog) (*compiled, error) {
	var typed v1alpha1.ResourceGraphDefinition
	if err := convert(rgd, &typed); err != nil {
		return nil, diag.Errorf(diag.GraphRefused, "the ResourceGraphDefinition is malformed: %s", err)
	}
	if err := allowOmit(); err != nil {
		return nil, err
	}
	builder, err := graph.NewBuilder(nil, nil, graph.WithSchemaResolver(known), graph.WithRESTMapper(known.mapper))
	if err != nil {
		return nil, err
	}
	built, err := builder.NewResourceGraphDefinition(&typed, limits)
	if err != nil {
		return nil, refusal(err.Error())
	}
	return &compiled{built}, nil
}

func convert(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}

// KRO's errors are text alone.
var (
	refusedNode = regexp.MustCompile(`\b(?:resource|node) "(\w+)"`)
	refusedPath = regexp.MustCompile(`\bpath (?:"([^"]+)"|([^\s,:]+))`)
	wrapping    = regexp.MustCompile(`^(failed to (build|validate|extract CEL expressions from schema for) resource "?\w+"?: )+`)
)

func refusal(message string) diag.Diagnostic {
	problem := diag.Errorf(diag.GraphRefused, "KRO would not compile the graph: %s", wrapping.ReplaceAllString(message, ""))
	if match := refusedNode.FindStringSubmatch(message); match != nil {
		problem.Node = match[1]
	}
	if match := refusedPath.FindStringSubmatch(message); match != nil {
		problem.Path = match[1] + match[2]
	}
	if strings.HasPrefix(message, "failed to build instance status") && problem.Path != "" {
		problem.Path = "status." + problem.Path
	}
	return problem.Fix("Correct the composition. If the field comes with a newer CustomResourceDefinition, apply that first, or put it in prerequisites.")
}

// comparison is what KRO makes of a change to a generated CRD.
type comparison struct {
	// noticed is false if KRO would leave the CRD as it is.
	noticed  bool
	breaking []breakingChange
}

type breakingChange struct{ path, what string }

func compare(live, next *extv1.CustomResourceDefinition) (comparison, error) {
	report, err := compat.CompareVersions(live.Spec.Versions, next.Spec.Versions)
	if err != nil {
		return comparison{}, fmt.Errorf("comparing CustomResourceDefinition %s with its successor: %w", live.Name, err)
	}
	result := comparison{noticed: report.HasChanges() || !equality.Semantic.DeepEqual(live.Spec.Names, next.Spec.Names)}
	for _, change := range report.BreakingChanges {
		result.breaking = append(result.breaking, breakingChange{change.Path, change.Description()})
	}
	return result, nil
}

func allowsBreakingChanges(rgd cluster.Object) bool {
	return cluster.Text(rgd, "metadata", "annotations", v1alpha1.AllowBreakingChangesAnnotation) == "true"
}

// outcome is what a pass of the controller would keep of an instance's children.
type outcome struct {
	children map[artifact.Key]child
	// read holds the objects that external references name.
	read map[artifact.Key]artifact.Ref
	// undecided holds the ids of the nodes whose objects cannot be named yet.
	undecided map[string]bool
}

type child struct {
	artifact.Ref
	node string
	// desired may be complete only in its identity.
	desired cluster.Object
}

// pass runs the graph for an instance, as if all were ready. observe gives the
// live form of an object that another node reads.
func (c compiled) pass(instance cluster.Object, observe func(cluster.Object) cluster.Object) (outcome, error) {
	unhindered, read := c.withoutWaits()
	runtime, err := kroruntime.FromGraph(unhindered, limits, kroruntime.WithInstance(cluster.Meta(instance)))
	if err != nil {
		return outcome{}, err
	}
	out := outcome{children: map[artifact.Key]child{}, read: map[artifact.Key]artifact.Ref{}, undecided: map[string]bool{}}
	for _, node := range runtime.Nodes() {
		meta := node.Spec.Meta
		objects, err := objectsOf(node)
		out.undecided[meta.ID] = err != nil
		if err != nil || meta.Type == graph.NodeTypeExternalCollection {
			continue
		}
		var observed []*unstructured.Unstructured
		for _, object := range objects {
			if ref := artifact.RefOf(object.Object); meta.Type == graph.NodeTypeExternal {
				out.read[ref.Key()] = ref
			} else {
				out.children[ref.Key()] = child{ref, meta.ID, object.Object}
			}
			if read[meta.ID] {
				observed = append(observed, cluster.Meta(observe(object.Object)))
			}
		}
		node.SetObserved(observed)
	}
	return out, nil
}

// expressions gives, by node, the source of each expression that decides its objects.
func (c compiled) expressions() map[string][]string {
	sources := map[string][]string{}
	for id, node := range c.graph.Nodes {
		for _, field := range node.Variables {
			sources[id] = append(sources[id], field.Expression.Original)
		}
		for _, condition := range node.IncludeWhen {
			sources[id] = append(sources[id], condition.Original)
		}
		for _, dimension := range node.ForEach {
			sources[id] = append(sources[id], dimension.Expression.Original)
		}
	}
	return sources
}

func objectsOf(node *kroruntime.Node) ([]*unstructured.Unstructured, error) {
	if ignored, err := node.IsIgnored(); ignored || err != nil {
		return nil, err
	}
	if objects, err := node.GetDesired(); err == nil {
		return objects, nil
	}
	return node.GetDesiredIdentity()
}

// withoutWaits gives the graph without what only delays a node, and the ids that some node reads.
func (c compiled) withoutWaits() (*graph.Graph, map[string]bool) {
	copied, read := *c.graph, map[string]bool{}
	copied.Nodes = maps.Clone(copied.Nodes)
	for id, shared := range copied.Nodes {
		node := shared.DeepCopy()
		node.ReadyWhen = nil
		node.IncludeWhen = slices.DeleteFunc(node.IncludeWhen, func(condition *krocel.Expression) bool {
			return strings.HasPrefix(condition.Original, artifact.GatePrefix)
		})
		for _, dependency := range node.Meta.Dependencies {
			read[dependency] = true
		}
		copied.Nodes[id] = node
	}
	return &copied, read
}

// crdRef names the CRD that KRO makes of an RGD.
func crdRef(rgd cluster.Object) artifact.Ref {
	kind := artifact.InstanceKind(rgd)
	name := krometadata.GetResourceGraphDefinitionInstanceGVR(kind.Group, kind.Version, kind.Kind).GroupResource().String()
	return artifact.Ref{APIVersion: extv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition", Name: name}
}
