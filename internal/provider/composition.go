package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// composition is the resource typekro_composition: a composition's shared objects.
type composition struct{ engine *engine.Engine }

func (composition) name() string { return "composition" }

func (composition) phaseAttribute() string { return "phase" }

func (c composition) desired(_ context.Context, call call) (desired, diag.List) {
	config := call.config
	loaded, problems := loadComposition(c.engine, config.Object(), diag.Place{})
	inventoryNamespace := expr.UnknownValue()
	if call.session.cluster != nil {
		inventoryNamespace = expr.String(call.session.inventoryNamespace)
	}
	deployment, found := engine.Definition(loaded, policy.Terraform, inventoryNamespace)
	problems.Add(found...)

	d := desired{
		identity:     lifecycle.Identity{Form: formOf(loaded, config), Name: config.Text("name")},
		deployment:   deployment,
		noCluster:    deployment != nil && len(deployment.Plan.Resources) == 0,
		computed:     tfvalue.Attributes{"definition_digest": tfvalue.Unknown(tftypes.String), fileDigestsAttribute: fileDigestsValue(loaded)},
		appliedFiles: recordedFiles(call.before),
	}
	d.policiesUnknown = !config["apply"].IsFullyKnown()
	if loaded != nil {
		name := loaded.Identity.Name
		d.composition, d.identity.Name, d.identity.ID = name, name, name
		d.computed["definition_digest"] = tfvalue.TextOrUnknown(loaded.Digest)
	}
	return d, problems
}

// loadComposition loads a composition that is given as a value, which may be a whole resource.
func loadComposition(e *engine.Engine, value tftypes.Value, place diag.Place) (*engine.Composition, diag.List) {
	arguments, problems := tfvalue.ToExpr(value, place)
	loaded, found := e.Load(arguments)
	return loaded, append(problems, found...)
}

// formOf returns what is known of a composition's group, kind, scope and target. If it cannot
// be loaded yet, that is what its own arguments say, as they win over any starting point.
func formOf(loaded *engine.Composition, arguments tfvalue.Attributes) lifecycle.Form {
	if loaded == nil {
		return lifecycle.Form{Kind: arguments.Text("kind"), Target: policy.Target(arguments.Text("target"))}
	}
	identity := loaded.Identity
	group := schema.FromAPIVersionAndKind(identity.APIVersion, identity.Kind).Group
	return lifecycle.Form{Group: group, Kind: identity.Kind, Scope: identity.Scope, Target: loaded.Target}
}

// A composition has no live status: its attribute of that name is an argument.
func (composition) statusAttributes(tftypes.Value) tfvalue.Attributes { return nil }

func (composition) parseImportID(id string) (artifact.Owner, diag.List) {
	owner, err := artifact.ParseOwner(id)
	if err != nil || !owner.IsDefinition() {
		return owner, diag.List{diag.Errorf(diag.ImportMismatch, "%q is not the id of a composition", id).Fix("A composition's id is its name.")}
	}
	return owner, nil
}

func (composition) importedAttributes(found k8sops.State) tfvalue.Attributes {
	return tfvalue.Attributes{"name": tfvalue.TextOrNull(found.Owner.Composition), "target": tfvalue.TextOrNull(string(found.Target))}
}
