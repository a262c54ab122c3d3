package rgd

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/nulls"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func (w *writer) resources() []*expr.Value {
	var resources []*expr.Value
	if w.hasSecrets {
		resources = append(resources, w.pinnedSecret())
	}
	for _, node := range w.Nodes {
		if !w.holds(node) {
			continue
		}
		resource := w.resource(node)
		if kinds.IsSecret(node.Identity.GroupKind()) && node.Kind == plan.ResourceNode {
			w.markInlineSecrets(node, resource.Get("template"), expr.Keys("spec", "resources").Index(len(resources)).Key("template"))
		}
		resources = append(resources, resource)
	}
	return resources
}

func (w *writer) pinnedSecret() *expr.Value {
	name := expr.Template(
		expr.String(artifact.NamePrefix(w.Identity.Kind)),
		expr.Ident(expr.InstanceRoot).Select("metadata", "name").Value(),
		expr.String(artifact.SecretsSuffix))
	identity := policy.Identity{APIVersion: "v1", Kind: kinds.Secret.Kind, Name: name}
	if w.Identity.Scope == policy.Cluster {
		identity.Namespace = expr.String(artifact.SystemNamespace)
	}
	return expr.Object(map[string]*expr.Value{"id": expr.String(artifact.SecretsVariable), "externalRef": w.text(identity.Outline())})
}

func (w *writer) resource(node plan.Node) *expr.Value {
	fields := map[string]*expr.Value{"id": expr.String(w.renamed.InGraph(node.ID)), "includeWhen": w.expressions(slices.Concat(node.Activation, w.gates(node)))}
	switch {
	case w.Outside[node.ID]:
		// We have written it, and waited for it, before KRO sees the instance.
		fields["externalRef"] = w.text(node.Identity.Outline())
		return expr.Object(fields)
	case node.Kind == plan.ExternalNode:
		fields["externalRef"] = w.object(node, node.Desired)
	default:
		fields["template"] = w.object(node, w.stamped(node))
	}
	fields["readyWhen"] = w.expressions(node.Readiness.ReadyWhen)
	var dimensions []*expr.Value
	for _, iterator := range node.Iteration {
		dimensions = append(dimensions, expr.Object(map[string]*expr.Value{w.renamed.InGraph(iterator.Name): w.expression(w.inKeyOrder(iterator.List, nil))}))
	}
	if len(dimensions) > 0 {
		fields["forEach"] = expr.List(dimensions...)
	}
	return expr.Object(fields)
}

var remainingNulls = map[nulls.Reason]string{
	nulls.TopLevel: "it is at the top of the object",
	nulls.TooLong:  "the object that it is in is too long for one expression",
	nulls.Computed: "it is in a map that is merged or transformed",
}

// object writes a template or an external reference, and warns of the nulls that KRO may still send.
func (w *writer) object(node plan.Node, desired *expr.Value) *expr.Value {
	fits, isBuiltIn := func(leaf *expr.Value) bool { return !tooLong(leaf) }, kinds.Schema(node.Identity.GroupVersionKind()) != nil
	object, remainders := nulls.LeaveOut(w.bound(w.inKeyOrder(desired, node.Iteration)), fits)
	if !w.keepsOmit {
		object = nulls.WithoutImplicitOmit(object, isBuiltIn, fits)
	}
	for _, remainder := range remainders {
		if remainder.Reason == nulls.TopLevel && isBuiltIn {
			continue // a built-in kind takes it for absent
		}
		w.warnings.Add(diag.Warningf(diag.NullSent, "KRO sends a null here, which the preview and the direct target leave out, as %s", remainingNulls[remainder.Reason]).
			On(node.ID, remainder.Path.String()).At(node.Place).
			Fix(`The server may store "" for it, or refuse it. %s`, desired.Advice(
				"Give it a value with .orValue(...), or use omit(), which needs KRO's feature gate CELOmitFunction.",
				"Give it a value with coalesce(), or filter the nulls out with a for expression.")))
	}
	return object.Map(leafText)
}

func (w *writer) expressions(values []*expr.Value) *expr.Value {
	if len(values) == 0 {
		return nil
	}
	texts := make([]*expr.Value, len(values))
	for i, value := range values {
		texts[i] = w.expression(value)
	}
	return expr.List(texts...)
}

func (w *writer) markInlineSecrets(node plan.Node, written *expr.Value, template expr.Path) {
	for path, leaf := range node.Desired.Leaves() {
		// Any expression but a plain reference may have part of a secret written into it.
		if _, plain := leaf.AsReference(); plain || !slices.ContainsFunc(kinds.SecretData, path.Overlaps) {
			continue
		}
		if !written.Get(path[0].Key).Is(expr.ObjectKind) {
			path = path[:1] // all its keys are in one expression
		}
		w.sensitive = append(w.sensitive, template.Join(path...))
	}
	w.sensitive = slices.CompactFunc(w.sensitive, slices.Equal)
}
