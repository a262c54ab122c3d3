package provider

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// runtimeBootstrap is the resource typekro_runtime_bootstrap.
type runtimeBootstrap struct{ engine *engine.Engine }

func (runtimeBootstrap) name() string { return "runtime_bootstrap" }

// applyPhaseAttribute says how the last apply ended. The bootstrap's phase is that of KRO's release.
const applyPhaseAttribute = "apply_phase"

func (runtimeBootstrap) phaseAttribute() string { return applyPhaseAttribute }

func (b runtimeBootstrap) desired(ctx context.Context, call call) (desired, diag.List) {
	given := tfvalue.Attributes{}
	for _, name := range bootstrap.Arguments() {
		given[name] = call.config[name]
	}
	arguments, problems := tfvalue.ToExpr(given.Object(), diag.Place{})
	options, found := bootstrap.ReadOptions(arguments)
	problems.Add(found...)

	d := desired{identity: bootstrapIdentity(), composition: bootstrap.Name, computed: bootstrapDefaults(call.config, nil, "")}
	// Validate downloads nothing.
	if options == nil || !call.session.configured && options.URL != "" {
		return d, problems
	}
	if call.isApply() {
		// The apply must use the manifest that was planned.
		options.Checksum = bootstrapChecksum(call.planned)
	}
	guard, leftToApply, found := chooseGuard(ctx, call)
	problems.Add(found...)
	if problems.HasErrors() {
		return d, problems
	}
	prepared, found := b.engine.Bootstrap(ctx, engine.BootstrapRequest{
		Options: options, Host: policy.Terraform, Guard: guard, LastChecksum: bootstrapChecksum(call.before),
	})
	problems.Add(found...)
	if prepared == nil {
		return d, problems
	}
	d.deployment, d.computed = prepared.Deployment, bootstrapDefaults(call.config, options, prepared.Checksum)
	if leftToApply {
		d.unknownNodes = bootstrap.GuardIDs()
	}
	return d, problems
}

func bootstrapIdentity() lifecycle.Identity {
	owner := engine.BootstrapOwner()
	return lifecycle.Identity{
		Form:      lifecycle.Form{Group: owner.Ref().GroupKind().Group, Kind: owner.Kind, Scope: policy.Namespaced, Target: policy.Direct},
		Namespace: owner.Namespace, Name: owner.Name, ID: owner.ID(),
	}
}

func bootstrapChecksum(attributes tfvalue.Attributes) string {
	return strings.ToLower(attributes.Text(bootstrap.ChecksumArgument))
}

// bootstrapDefaults gives the arguments that the provider fills in. They are unknown while the options are.
func bootstrapDefaults(config tfvalue.Attributes, options *bootstrap.Options, checksum string) tfvalue.Attributes {
	var chosen bootstrap.Options
	text := tfvalue.TextOrUnknown
	if options != nil {
		chosen, text = *options, tfvalue.TextOrNull
	}
	attributes := tfvalue.Attributes{
		bootstrap.FluxVersionArgument: text(chosen.FluxVersion),
		bootstrap.RBACArgument:        text(chosen.RBAC),
		bootstrap.ChecksumArgument:    text(checksum),
	}
	for name := range attributes {
		if !config[name].IsNull() {
			attributes[name] = config[name]
		}
	}
	return attributes
}

func (runtimeBootstrap) statusAttributes(live tftypes.Value) tfvalue.Attributes {
	tree, _ := tfvalue.ToExpr(live, diag.Place{}) // it holds only texts and booleans
	status := bootstrap.StatusOf(tree)
	attributes := tfvalue.Attributes{
		"phase":                   tfvalue.FromJSON(string(status.Phase)),
		"components":              tfvalue.FromJSON(map[string]any{"flux_system": status.Components.FluxSystem, "kro_system": status.Components.KROSystem}),
		"label_propagation_guard": tfvalue.FromJSON(status.Guard),
	}
	if tree.HasUnknown() {
		for name, value := range attributes {
			attributes[name] = tfvalue.Unknown(value.Type())
		}
	}
	return attributes
}

func (runtimeBootstrap) parseImportID(id string) (artifact.Owner, diag.List) {
	owner := engine.BootstrapOwner()
	if id != owner.ID() {
		return owner, diag.List{diag.Errorf(diag.ImportMismatch, "%q is not the id of the runtime", id).Fix("A cluster has one, and its id is %s.", owner.ID())}
	}
	return owner, nil
}

func (runtimeBootstrap) importedAttributes(k8sops.State) tfvalue.Attributes {
	return tfvalue.Attributes{"wait": tfvalue.FromJSON(true)}
}
