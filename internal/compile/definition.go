package compile

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/rgd"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/memo"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// addDefinition adds what the composition writes, each after the one before:
// its prerequisites, the shared objects of its singletons, and on kro its RGD.
// It returns the id of the last, or nothing if there are none.
func (b *builder) addDefinition() string {
	last := b.addPrerequisites(artifact.Write)
	for _, inputs := range b.Requirements(b.Target, plan.SingletonRequirement) {
		id, _ := inputs.Get("node").Text()
		last = b.addSingletonDefinition(*b.byID[id], last)
	}
	if b.Target != policy.KRO || b.KRO.ExternalDigest != "" {
		return last
	}
	b.addGraph(artifact.Write, last)
	name := expr.String(rgd.CRDName(b.identity.GroupVersionKind()))
	crd := intentOf(policy.Identity{APIVersion: "apiextensions.k8s.io/v1", Kind: kinds.CRD.Kind, Name: name}.Outline(), policy.Cluster)
	crd.Lifecycle.Deletion = b.KRO.GeneratedCRD
	b.add(artifact.Resource{ID: artifact.GeneratedCRDID, Role: artifact.RoleGeneratedCRD, Operation: artifact.Observe, Intent: crd})
	b.join(policy.ReadyEdge, artifact.GraphID, artifact.GeneratedCRDID)
	return artifact.GraphID
}

// addPublication comes last, so that nobody reads a composition whose shared objects are not ready.
func (b *builder) addPublication(configMap *expr.Value, after string) {
	if configMap != nil {
		b.addAfter(after, artifact.Resource{
			ID: artifact.PublicationID, Role: artifact.RolePublication, Operation: artifact.Write, Intent: intentOf(configMap, policy.Namespaced),
		})
	}
}

// addAfter adds one of the composition's shared objects, to follow another unless previous is empty.
func (b *builder) addAfter(previous string, resource artifact.Resource) string {
	if resource.Operation == artifact.Write && resource.Apply == nil {
		resource.Apply = new(b.Apply.Effective())
	}
	b.add(resource)
	if previous != "" {
		b.join(policy.ReadyEdge, previous, resource.ID)
	}
	return resource.ID
}

// addPrerequisites returns the id of the last one, or nothing if there are none.
func (b *builder) addPrerequisites(operation artifact.Operation) (last string) {
	prerequisites := b.Requirements(b.Target, plan.PrerequisiteRequirement)
	slices.SortStableFunc(prerequisites, func(x, y *expr.Value) int { return rank(x.Get("object")) - rank(y.Get("object")) })
	for _, inputs := range prerequisites {
		id, _ := inputs.Get("id").Text()
		intent := intentOf(inputs.Get("object"), "")
		intent.Identity.Scope, _ = kinds.Scope(intent.Identity.GroupKind())
		if kinds.IsSecret(intent.Identity.GroupKind()) {
			intent.SensitivePaths = plan.SecretData
		}
		last = b.addAfter(last, artifact.Resource{ID: "@prerequisite/" + id, Role: artifact.RolePrerequisite, Operation: operation, Intent: intent})
	}
	return last
}

// rank puts Namespaces and CRDs, which need nothing, before what may need them.
func rank(object *expr.Value) int {
	if kind := policy.IdentityOf(object, "").GroupKind(); kinds.IsNamespace(kind) || kinds.IsCRD(kind) {
		return 0
	}
	return 1
}

func (b *builder) addSingletonDefinition(node plan.Node, last string) string {
	s := subjectOf(node.Singleton, node.Singleton.RequiredCapabilities)
	s.Target = b.Target
	inner := newBuilder(s)
	inner.negotiate(s.needs)
	inner.addDefinition()
	b.problems.Add(within(node.ID, inner.problems)...)
	for _, resource := range inner.out.Resources {
		// Two singletons of one composition have one definition.
		repeated := slices.ContainsFunc(b.out.Resources, func(other artifact.Resource) bool { return other.Desired.Equal(resource.Desired) })
		if resource.Operation != artifact.Write || repeated {
			continue
		}
		resource.ID, resource.Lifecycle = "@"+artifact.SingletonKey(node.ID, resource.ID[1:]), policy.Singleton(policy.SingletonDefinitions)
		last = b.addAfter(last, resource)
	}
	return last
}

// builtGraph is what rgd.Build gave.
type builtGraph struct {
	rgd.Graph
	problems diag.List
}

// graphs holds each composition's RGD, which is the same for all of its instances.
var graphs memo.Table[plan.Composition, builtGraph]

func (b *builder) graph() builtGraph {
	if digest := b.KRO.ExternalDigest; digest != "" {
		ref := artifact.RGDRef(b.identity.Name)
		named := policy.Identity{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: expr.String(ref.Name)}
		return builtGraph{Graph: rgd.Graph{Object: named.Outline(), Digest: digest}}
	}
	build := func() builtGraph {
		graph, problems := rgd.Build(rgd.Source{
			Identity: b.identity, Graph: b.Graph, Nodes: b.nodes, Outside: b.outside, Inputs: b.inputs,
			AllowBreakingChanges: b.KRO.AllowBreakingChanges,
		})
		return builtGraph{graph, problems}
	}
	if b.origin == nil {
		return build()
	}
	return graphs.Get(b.origin, build)
}

func (b *builder) addGraph(operation artifact.Operation, after string) {
	graph := b.graph()
	for _, problem := range graph.problems {
		// The composition gives the warnings once, for all of its instances.
		if operation == artifact.Write || problem.Severity == diag.SeverityError {
			b.problems.Add(problem)
		}
	}
	b.out.GraphDigest, b.out.ExternalGraph, b.readsMetadata = graph.Digest, b.KRO.ExternalDigest != "", graph.ReadsMetadata
	intent := intentOf(graph.Object, policy.Cluster)
	intent.Readiness.Strategy, intent.SensitivePaths = readiness.RGD, graph.SensitivePaths
	b.addAfter(after, artifact.Resource{ID: artifact.GraphID, Role: artifact.RoleGraph, Operation: operation, Intent: intent})
}
