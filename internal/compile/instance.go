package compile

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// instanceBuilder collects the artifact plan of one instance.
type instanceBuilder struct {
	*builder
	plan *plan.Plan
	in   plan.Instance
	// scope holds what is known of the instance and its inputs.
	scope expr.Scope
	// budget limits the size of the constants that are folded.
	budget expr.Budget
}

func compileInstance(s subject, p *plan.Plan, in plan.Instance) (*artifact.Plan, diag.List) {
	b := &instanceBuilder{builder: newBuilder(s, p.Graph), plan: p, in: in}
	out, target := b.out, s.options.Target
	out.Diagnostics, out.Entries, out.RequiredCapabilities = p.Diagnostics, p.Entries, p.RequiredCapabilities
	out.SemanticContent, out.PlanIdentity = p.SemanticContent, p.PlanIdentity
	out.Owner.Name, _ = p.Instance.Name.Text()
	out.Owner.Namespace, _ = p.Instance.Namespace.Text()
	out.Arguments = argumentsOf(in, b.graph.Nodes)

	bindings, problems := bindingsOf(p, in.Artifacts)
	b.problems.Add(problems...)
	scope, err := bindings.Predicted(nil)
	b.problems.Add(diag.From(err, diag.InvalidSchema)...)
	out.Bindings, b.scope = bindings, scope

	predict := predictor{b.graph, target, scope}
	inactive, warnings := predict.dropGuardedReferences()
	b.problems.Add(warnings...)
	predict.markUnreadSecrets(out.Bindings.Secrets, p.Inputs, inactive)

	if target == policy.KRO {
		b.addKROInstance()
	} else {
		b.addDirectInstance()
	}
	out.Edges = append(out.Edges, impliedEdges(out.Resources, out.Edges, p.Instance.Namespace)...)
	b.problems.Add(checkApplyPolicies(in, out.Resources)...)
	b.problems.Add(b.budget.Problems(diag.Place{})...)
	return b.finish(p.Known() && !in.ApplyUnknown)
}

// addNodes adds a resource for each node, and the graph's edges and status.
// Whatever the instance alone determines is computed.
func (b *instanceBuilder) addNodes() {
	for _, node := range b.graph.Nodes {
		b.add(b.resourceOf(node))
	}
	for _, edge := range b.graph.Edges {
		b.out.Edges = append(b.out.Edges, edge)
		if edge.Kind == policy.OwnershipEdge {
			b.out.Edges = append(b.out.Edges, policy.Edge{Kind: policy.OutputEdge, From: edge.From, To: edge.To, Output: "metadata.uid"})
		}
	}
	for _, projection := range b.graph.Status.Projections {
		value := b.budget.Fold(projection.Value, b.scope)
		// A field that reads no node is known at plan time, so it is not read back from KRO.
		persisted := b.options.Target == policy.KRO && projection.PersistedPath != nil && b.graph.isReadBy(value)
		b.out.Status = append(b.out.Status, artifact.Projection{Path: projection.Path, Value: value, Persisted: persisted})
	}
}

func (b *instanceBuilder) resourceOf(node plan.Node) artifact.Resource {
	resource := artifact.Resource{ID: node.ID, Hook: node.Hook}
	resource.Intent = node.Rewrite(func(value *expr.Value) *expr.Value { return b.budget.Fold(value, b.scope) })
	switch {
	case node.Kind == plan.HookNode:
		resource.Role, resource.Operation = artifact.RoleHook, artifact.Run
	case node.Chart.Is(policy.ChartHookObject):
		resource.Role, resource.Operation = artifact.RoleHook, artifact.Prepare
		resource.Readiness, resource.Rerun = policy.Readiness{Strategy: readiness.Exists}, ""
	case node.Kind == plan.SingletonNode:
		shared := node.Singleton
		compiled, problems := compileInstance(subjectOf(shared, b.options.Target), shared, plan.Instance{Apply: shared.Options.Apply})
		b.problems.Add(inSingleton(node.ID, problems)...)
		resource.Role, resource.Operation, resource.Singleton = artifact.RoleSingletonOwner, artifact.Share, compiled
	case node.Lifecycle.Management == policy.ReferenceOnly:
		resource.Role, resource.Operation = artifact.RoleExternal, artifact.Read
		if node.Kind == plan.ResourceNode {
			resource.Desired = resource.Identity.Outline()
		}
	case b.options.Target == policy.Direct:
		resource.Role, resource.Operation, resource.Apply = artifact.RoleApplication, artifact.Write, new(b.in.ApplyFor(node.ID))
		if node.Rerun != "" {
			resource.Apply = forRerun(*resource.Apply)
		}
	case b.outside[node.ID]:
		resource.Role, resource.Operation, resource.Apply = artifact.RoleHoistedNamespace, artifact.Write, new(b.in.ApplyFor(node.ID))
	default:
		resource.Role, resource.Operation = artifact.RoleGraphChild, artifact.Observe
	}
	return resource
}

// checkApplyPolicies checks apply and apply_overrides, and refuses an override that would reach nothing.
func checkApplyPolicies(in plan.Instance, resources []artifact.Resource) diag.List {
	problems := in.Apply.Check(policy.Apply{}, diag.Argument("apply"))
	var written []string
	byID := map[string]*artifact.Resource{}
	for i, resource := range resources {
		byID[resource.ID] = &resources[i]
		if resource.Operation == artifact.Write {
			written = append(written, resource.ID)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(in.ApplyOverrides)) {
		place := diag.Argument("apply_overrides", id)
		switch resource, found := byID[id]; {
		case found && resource.Operation == artifact.Write:
			problems.Add(in.ApplyOverrides[id].Check(in.Apply, place)...)
		case found && resource.Role == artifact.RoleGraphChild:
			problems.Add(diag.Errorf(diag.Unsupported, "the kro target cannot take apply_overrides for a child, which KRO applies in its own way").
				On(id, "").At(place).Fix("Remove the override, or use %s.", policy.Direct.Setting()))
		default:
			problems.Add(diag.Errorf(diag.UnknownReference, "the instance writes no resource with the id %q", id).At(place).Suggest(id, written))
		}
	}
	return problems
}
