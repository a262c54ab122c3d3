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
	for _, inputs := range b.graph.Requirements(b.options.Target, plan.SingletonRequirement) {
		id, _ := inputs.Get("node").Text()
		last = b.addSingletonDefinition(*b.graph.byID[id], last)
	}
	if b.options.Target != policy.KRO || b.options.KRO.ExternalDigest != "" {
		return last
	}
	b.addRGD(artifact.Write, last)
	name := expr.String(rgd.CRDName(b.identity.GroupVersionKind()))
	crd := intentOf(policy.Identity{APIVersion: "apiextensions.k8s.io/v1", Kind: kinds.CRD.Kind, Name: name}.Outline(), policy.Cluster)
	crd.Lifecycle.Deletion = b.options.KRO.GeneratedCRD
	b.add(artifact.Resource{ID: artifact.GeneratedCRDID, Role: artifact.RoleGeneratedCRD, Operation: artifact.Observe, Intent: crd})
	b.join(policy.ReadyEdge, artifact.GraphID, artifact.GeneratedCRDID)
	return artifact.GraphID
}

// addAfter adds one of the composition's shared objects, to follow another unless previous is empty.
func (b *builder) addAfter(previous string, resource artifact.Resource) string {
	if resource.Operation == artifact.Write && resource.Apply == nil {
		resource.Apply = new(b.options.Apply.Effective())
	}
	b.add(resource)
	if previous != "" {
		b.join(policy.ReadyEdge, previous, resource.ID)
	}
	return resource.ID
}

// addPrerequisites returns the id of the last one, or nothing if there are none.
func (b *builder) addPrerequisites(operation artifact.Operation) (last string) {
	prerequisites := b.graph.Requirements(b.options.Target, plan.PrerequisiteRequirement)
	slices.SortStableFunc(prerequisites, func(x, y *expr.Value) int {
		return prerequisiteRank(x.Get("object")) - prerequisiteRank(y.Get("object"))
	})
	for _, inputs := range prerequisites {
		id, _ := inputs.Get("id").Text()
		intent := intentOf(inputs.Get("object"), "")
		intent.Identity.Scope, _ = kinds.Scope(intent.Identity.GroupKind())
		if kinds.IsSecret(intent.Identity.GroupKind()) {
			intent.SensitivePaths = kinds.SecretData
		}
		last = b.addAfter(last, artifact.Resource{ID: "@prerequisite/" + id, Role: artifact.RolePrerequisite, Operation: operation, Intent: intent})
	}
	return last
}

// prerequisiteRank puts Namespaces and CRDs, which need nothing, before what may need them.
func prerequisiteRank(object *expr.Value) int {
	if kind := policy.IdentityOf(object, "").GroupKind(); kinds.IsNamespace(kind) || kinds.IsCRD(kind) {
		return 0
	}
	return 1
}

// addSingletonDefinition adds the shared objects of a singleton's composition after last, and returns the new last id.
func (b *builder) addSingletonDefinition(node plan.Node, last string) string {
	inner := newBuilder(subjectOf(node.Singleton, b.options.Target), node.Singleton.Graph)
	inner.addDefinition()
	b.problems.Add(inSingleton(node.ID, inner.problems)...)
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

// builtRGD is what rgd.Build gave.
type builtRGD struct {
	rgd.Graph
	problems diag.List
}

// rgdCache holds each composition's RGD, which is the same for all of its instances.
var rgdCache memo.Table[plan.Composition, builtRGD]

// buildRGD gives only the name of an RGD that another tool keeps in the cluster.
func (b *builder) buildRGD() builtRGD {
	if digest := b.options.KRO.ExternalDigest; digest != "" {
		ref := artifact.RGDRef(b.identity.Name)
		named := policy.Identity{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: expr.String(ref.Name)}
		return builtRGD{Graph: rgd.Graph{Object: named.Outline(), Digest: digest}}
	}
	build := func() builtRGD {
		graph, problems := rgd.Build(rgd.Source{
			Identity: b.identity, Graph: b.graph.Graph, Outside: b.outside, Inputs: b.inputs,
			AllowBreakingChanges: b.options.KRO.AllowBreakingChanges,
		})
		return builtRGD{graph, problems}
	}
	if b.composition == nil {
		return build()
	}
	return rgdCache.Get(b.composition, build)
}

func (b *builder) addRGD(operation artifact.Operation, after string) rgd.Graph {
	graph := b.buildRGD()
	for _, problem := range graph.problems {
		// The composition gives the warnings once, for all of its instances.
		if operation == artifact.Write || problem.Severity == diag.SeverityError {
			b.problems.Add(problem)
		}
	}
	b.out.GraphDigest, b.out.ExternalGraph = graph.Digest, b.options.KRO.ExternalDigest != ""
	intent := intentOf(graph.Object, policy.Cluster)
	intent.Readiness.Strategy, intent.SensitivePaths = readiness.RGD, graph.SensitivePaths
	b.addAfter(after, artifact.Resource{ID: artifact.GraphID, Role: artifact.RoleGraph, Operation: operation, Intent: intent})
	return graph.Graph
}
