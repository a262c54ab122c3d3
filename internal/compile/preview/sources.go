package preview

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// nodeDetails returns a snapshot without objects: it holds what the change set needs
// to know of a plan's nodes, and that their objects do not show.
func (p *Preview) nodeDetails(plan *artifact.Plan) changes.Snapshot {
	snapshot := changes.Snapshot{
		Namespace: plan.Owner.Namespace, Policies: map[string]changes.Policy{}, Computed: map[string]changes.Computed{},
	}
	p.addNodeDetails(&snapshot, plan, func(id string) string { return id })
	return snapshot
}

func (p *Preview) addNodeDetails(snapshot *changes.Snapshot, plan *artifact.Plan, keyOf func(id string) string) {
	t := tracer{plan: plan, keyOf: keyOf, resources: map[string]*artifact.Resource{}, conditions: map[string]changes.Source{}}
	for i := range plan.Resources {
		resource := &plan.Resources[i]
		key := keyOf(resource.ID)
		t.resources[resource.ID] = resource
		if resource.Singleton != nil {
			p.addNodeDetails(snapshot, resource.Singleton, func(id string) string { return artifact.SingletonKey(key, id) })
		}
		if ref, named := externalOf(resource); named {
			snapshot.Computed[key] = changes.Computed{External: changes.ExternalID(ref, plan.Owner.Namespace)}
		}
		entry, shown := p.Objects[key]
		if !shown {
			continue
		}
		if rules := policyOf(resource); !rules.IsDefault() {
			snapshot.Policies[key] = rules
		}
		if computed := t.trace(resource, entry); computed.Fields != nil || computed.Existence != nil {
			snapshot.Computed[key] = computed
		}
	}
}

// externalOf returns the one object that a resource is sure to read, if the configuration names it.
func externalOf(resource *artifact.Resource) (artifact.Ref, bool) {
	identity := resource.Identity
	name, named := identity.Name.Text()
	namespace, placed := identity.Namespace.Text()
	ref := artifact.Ref{APIVersion: identity.APIVersion, Kind: identity.Kind, Namespace: namespace, Name: name}
	active, err := expr.All(resource.Activation, nil)
	return ref, resource.Operation == artifact.Read && named && (placed || identity.Namespace == nil) && err == nil && active == true
}

func policyOf(resource *artifact.Resource) changes.Policy {
	if resource.Chart.Is(policy.ChartHookObject) {
		rules := changes.Policy{HookEvents: resource.Chart.Hook.Events}
		if !kinds.IsDisposableHook(resource.Identity.GroupKind()) {
			rules.Deletion = policy.Retain
		}
		return rules
	}
	var apply policy.Apply
	if resource.Apply != nil {
		apply = *resource.Apply
	}
	lifecycle := resource.Lifecycle
	rules := changes.Policy{CreateOnly: apply.Strategy == policy.CreateOnly, IgnoreFields: resource.IgnoreFields}.WithDeletion(lifecycle.Deletion)
	switch {
	case lifecycle.Creation == policy.RequireExisting:
		rules.Existing = changes.RequireExisting
	case lifecycle.Adopts(apply):
		rules.Existing = changes.AdoptExisting
	case apply.ExistingResource == policy.ExistingWarn:
		rules.Existing = changes.UseExisting
	}
	recreatable := !changes.IsNeverRecreated(resource.Role, resource.Identity.GroupKind())
	rules.Recreate = apply.ImmutableFieldPolicy == policy.ImmutableRecreate && recreatable && lifecycle.AllowsRecreate()
	rules.Rerun = resource.Rerun != ""
	return rules
}

// tracer finds what the values are computed from that the preview of a plan cannot show.
type tracer struct {
	plan  *artifact.Plan
	keyOf func(id string) string
	// resources and conditions hold the nodes so far, and what decides whether an undecided one exists.
	resources  map[string]*artifact.Resource
	conditions map[string]changes.Source
}

func (t tracer) trace(resource *artifact.Resource, entry Entry) changes.Computed {
	var computed changes.Computed
	if entry.Inactive {
		return computed
	}
	if entry.Undecided != "" || !evaluate.AreNamed(entry.Objects...) {
		computed.Existence = new(t.existence(resource))
	}
	if entry.Undecided != "" {
		t.conditions[resource.ID] = *computed.Existence
	}
	if !slices.ContainsFunc(entry.Objects, func(object map[string]any) bool { return !expr.IsConcrete(object) }) {
		return computed
	}
	computed.Fields = map[string]changes.Source{}
	sensitive := expr.IndexPaths(resource.SensitivePaths)
	for path, leaf := range resource.Desired.Leaves() {
		masked := len(sensitive.Overlapping(path)) > 0
		switch {
		case masked && !leaf.IsComputed():
			// A digest of the value alone would let anyone who reads the plan guess it.
			computed.Fields[path.String()] = changes.Source{Configuration: shorten(t.plan.SemanticContent)}
		case leaf.IsComputed() && isHiddenAt(entry.Objects, path):
			if source := t.sourceOf(evaluate.WithIterators(resource, leaf), masked); source.Reads != nil || source.Digest != "" {
				computed.Fields[path.String()] = source
			}
		}
	}
	if len(computed.Fields) == 0 {
		computed.Fields = nil
	}
	return computed
}

// isHiddenAt reports whether the preview lacks the value at a path. That includes a field that is
// not found, as a list item before it may have been left out.
func isHiddenAt(objects []map[string]any, path expr.Path) bool {
	return slices.ContainsFunc(objects, func(object map[string]any) bool {
		value, found := path.Get(object)
		return !found || !expr.IsConcrete(value)
	})
}

func (t tracer) existence(resource *artifact.Resource) changes.Source {
	deciding := resource.Intent
	deciding.Desired = evaluate.IdentityTemplate(resource)
	values := deciding.Inputs()
	var inherited []expr.Path
	for _, root := range expr.List(resource.Inputs()...).Roots() {
		if condition, undecided := t.conditions[root]; undecided {
			values, inherited = append(values, expr.String(condition.Digest)), append(inherited, condition.Reads...)
		}
	}
	source := t.sourceOf(expr.List(values...), true)
	for _, read := range inherited {
		source.Reads = appendNew(source.Reads, read)
	}
	return source
}

// sourceOf traces a value. It needs a digest if the preview shows nothing of it, or if it reads an external object.
func (t tracer) sourceOf(value *expr.Value, unshown bool) changes.Source {
	var source changes.Source
	for _, reference := range value.References() {
		switch producer := t.resources[reference.Root]; {
		case producer != nil && producer.Operation == artifact.Read:
			unshown = true
		case producer != nil:
			source.Reads = appendNew(source.Reads, expr.Keys(t.keyOf(reference.Root)).Join(reference.Path...))
		case reference.Root == expr.InstanceRoot && t.resources[artifact.InstanceID] != nil && reference.Path.HasPrefix(expr.Keys("metadata")):
			source.Reads = appendNew(source.Reads, expr.Keys(t.keyOf(artifact.InstanceID)).Join(reference.Path...))
		}
	}
	if unshown {
		origin := evaluate.Origin(t.plan.Bindings, value, func(id string) *artifact.Resource { return t.resources[id] })
		digest, _ := canon.Digest("computed-field", origin) // empty if a value is unknown
		source.Digest = shorten(digest)
	}
	return source
}

func appendNew(paths []expr.Path, path expr.Path) []expr.Path {
	if slices.ContainsFunc(paths, func(other expr.Path) bool { return slices.Equal(path, other) }) {
		return paths
	}
	return append(paths, path)
}

// shorten cuts a digest, which only has to tell a value from the next one in its place.
func shorten(digest string) string {
	const length = 12
	if digest == "" {
		return changes.UnknownDigest
	}
	return digest[:length]
}
