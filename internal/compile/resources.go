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

// intentOf returns the intent of an object with the default lifecycle and readiness.
func intentOf(desired *expr.Value, scope policy.Scope) policy.Intent {
	identity := policy.IdentityOf(desired, scope)
	return policy.Intent{
		Identity: identity, Desired: desired, Lifecycle: policy.Owned(),
		Readiness: policy.Readiness{Strategy: readiness.Default(identity.GroupKind())},
	}
}

// addNodes adds a resource for each node, as the direct target has it, and the
// graph's edges and status. Whatever the instance alone determines is computed.
func (b *builder) addNodes() {
	for _, node := range b.nodes {
		resource := artifact.Resource{ID: node.ID, Hook: node.Hook}
		resource.Intent = node.Rewrite(func(value *expr.Value) *expr.Value { return b.budget.Fold(value, b.scope) })
		switch {
		case node.Kind == plan.HookNode:
			resource.Role, resource.Operation = artifact.RoleHook, artifact.Run
		case node.Chart.Is(policy.ChartHookObject):
			resource.Role, resource.Operation = artifact.RoleHook, artifact.Prepare
			resource.Readiness, resource.Rerun = policy.Readiness{Strategy: readiness.Exists}, ""
		case node.Kind == plan.SingletonNode:
			resource.Role, resource.Operation, resource.Singleton = artifact.RoleSingletonOwner, artifact.Share, b.singleton(node)
		case node.Lifecycle.Management == policy.ReferenceOnly:
			resource.Role, resource.Operation = artifact.RoleExternal, artifact.Read
			if node.Kind == plan.ResourceNode {
				resource.Desired = resource.Identity.Outline()
			}
		case b.Target == policy.Direct:
			resource.Role, resource.Operation, resource.Apply = artifact.RoleApplication, artifact.Write, b.policyOf(node.ID)
			if node.Rerun != "" {
				resource.Apply = forRerun(*resource.Apply)
			}
		case b.outside[node.ID]:
			resource.Role, resource.Operation, resource.Apply = artifact.RoleHoistedNamespace, artifact.Write, b.policyOf(node.ID)
		default:
			resource.Role, resource.Operation = artifact.RoleGraphChild, artifact.Observe
		}
		b.add(resource)
	}
	for _, edge := range b.Edges {
		b.out.Edges = append(b.out.Edges, edge)
		if edge.Kind == policy.OwnershipEdge {
			b.out.Edges = append(b.out.Edges, policy.Edge{Kind: policy.OutputEdge, From: edge.From, To: edge.To, Output: "metadata.uid"})
		}
	}
	for _, projection := range b.Status.Projections {
		value := b.budget.Fold(projection.Value, b.scope)
		// What the instance alone determines is known at plan time, and must come out the same whoever computes it.
		live := slices.ContainsFunc(value.Roots(), func(root string) bool { return b.byID[root] != nil })
		b.out.Status = append(b.out.Status, artifact.Projection{
			Path: projection.Path, Value: value, Persisted: b.Target == policy.KRO && projection.PersistedPath != nil && live,
		})
	}
}

// singleton compiles the one instance of a singleton, for the target of its consumer.
func (b *builder) singleton(node plan.Node) *artifact.Plan {
	shared := *node.Singleton
	shared.Options.Target = b.Target
	compiled, problems := instance(&shared, subjectOf(&shared, shared.RequiredCapabilities), plan.Instance{Apply: shared.Options.Apply})
	b.problems.Add(within(node.ID, problems)...)
	return compiled
}

func within(singleton string, problems diag.List) diag.List {
	for i, problem := range problems {
		problems[i].Node = artifact.SingletonKey(singleton, problem.Node)
	}
	return problems
}

func (b *builder) policyOf(id string) *policy.Apply {
	return new(b.in.ApplyOverrides[id].Over(b.in.Apply).Effective())
}

// checkOverrides refuses an apply policy that would reach nothing.
func (b *builder) checkOverrides() {
	b.problems.Add(b.in.Apply.Check(policy.Apply{}, diag.Argument("apply"))...)
	var written []string
	resources := map[string]*artifact.Resource{}
	for i, resource := range b.out.Resources {
		if resources[resource.ID] = &b.out.Resources[i]; resource.Operation == artifact.Write {
			written = append(written, resource.ID)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(b.in.ApplyOverrides)) {
		place := diag.Argument("apply_overrides", id)
		switch resource, found := resources[id]; {
		case found && resource.Operation == artifact.Write:
			b.problems.Add(b.in.ApplyOverrides[id].Check(b.in.Apply, place)...)
		case found && resource.Role == artifact.RoleGraphChild:
			b.problems.Add(diag.Errorf(diag.Unsupported, "the kro target cannot take apply_overrides for a child, which KRO applies in its own way").
				On(id, "").At(place).Fix("Remove the override, or use %s.", policy.Direct.Setting()))
		default:
			b.problems.Add(diag.Errorf(diag.UnknownReference, "the instance writes no resource with the id %q", id).At(place).Suggest(id, written))
		}
	}
}
