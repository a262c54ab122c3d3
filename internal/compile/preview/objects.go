package preview

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// entryOf evaluates a resource, and returns its entry and what other nodes can read of it.
func (e *evaluation) entryOf(resource *artifact.Resource) (Entry, evaluate.Value) {
	result, err := e.evaluator.Node(resource, resource.Desired, e.values)
	if e.anyMayBeInactive && hasUnknownPart(*resource) && result.Activity != evaluate.Inactive {
		result, err = evaluate.Result{Activity: evaluate.Unknown}, nil
	}
	entry := Entry{Role: resource.Role, Collection: resource.IsCollection(), Undecided: result.Cause, Inactive: result.Activity == evaluate.Inactive}
	entry.Outlined = resource.Chart.Is(policy.ChartCRD)
	if resource.Identity.Scope == "" {
		entry.Namespace = e.plan.Owner.Namespace
	}
	value := evaluate.Value{Activity: result.Activity, Variable: expr.Variable{Data: expr.Unknown{}}}
	switch {
	case err != nil:
		if result.Activity == evaluate.Active {
			e.fail(resource.ID, err)
		}
		// If it exists after all, it fails at apply. Until then it shows as it was written.
		object, _ := resource.Desired.JSON().(map[string]any)
		entry.Objects, value.Variable.Data = e.masked(resource, object), expr.Symbolic{}
	case result.Activity <= evaluate.Undecided && resource.Desired != nil:
		entry.Objects = e.masked(resource, result.Objects...)
		value.Variable = variableOf(resource, entry.Objects, result.Blocked)
		if result.IsCertain() && resource.Operation != artifact.Read && resource.Operation != artifact.Prepare {
			e.problems.Add(e.names.Add(resource, entry.Objects)...)
		}
		if blocked, isLive := result.Blocked.(expr.Symbolic); isLive {
			entry.Undecided = blocked.Text
		}
	}
	hasUnknown := slices.ContainsFunc(entry.Objects, func(object map[string]any) bool { return expr.HasUnknown(object) })
	if result.Activity == evaluate.Unknown || expr.HasUnknown(result.Blocked) || hasUnknown {
		if err == nil && result.Activity != evaluate.Unknown && result.Blocked == nil {
			entry.Refs = refsOf(entry.Objects)
		}
		entry.Unknown, entry.Objects = true, nil
	}
	return entry, value
}

// refsOf names the objects, or gives nil if the configuration does not name them all.
func refsOf(objects []map[string]any) []artifact.Ref {
	refs := make([]artifact.Ref, len(objects))
	for i, object := range objects {
		refs[i] = artifact.RefOf(object)
		if !evaluate.AreNamed(object) || refs[i].APIVersion == "" || refs[i].Kind == "" {
			return nil
		}
	}
	return refs
}

// variableOf gives what templates set as the known part of the live objects.
func variableOf(resource *artifact.Resource, objects []map[string]any, blocked any) expr.Variable {
	variable := evaluate.Variable(objects, resource.IsCollection(), kinds.Schema(resource.Identity.GroupVersionKind()))
	switch blocked.(type) {
	case expr.Unknown, expr.Symbolic:
		variable.Data = blocked
	default:
		if resource.Selector() != nil {
			variable.Data = expr.Symbolic{}
		}
	}
	variable.Partial = true
	return variable
}

func (e *evaluation) masked(resource *artifact.Resource, objects ...map[string]any) []map[string]any {
	if e.mode == revealing {
		return objects
	}
	// Partial evaluation has masked the secrets within a computed list or map. The
	// instance and the RGD are literal, so only their paths tell what is secret.
	isComputed := e.mode == partial && isNode(resource.ID) && !kinds.IsSecret(resource.Identity.GroupKind())
	hide := func(field any) any {
		switch field.(type) {
		case map[string]any, []any:
			if isComputed {
				return field
			}
		}
		return mask(field)
	}
	for i, object := range objects {
		objects[i], _ = expr.ReplaceAll(object, resource.SensitivePaths, hide).(map[string]any)
	}
	return objects
}

func mask(field any) any {
	// An unknown may yet turn out to be null, and the field to be absent.
	if expr.HasUnknown(field) {
		return expr.Unknown{}
	}
	return expr.Masked{}
}
