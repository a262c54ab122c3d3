package provider

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// runtimeBootstrap is the subject of typekro_runtime_bootstrap.
type runtimeBootstrap struct{ engine *engine.Engine }

func (runtimeBootstrap) name() string { return "runtime_bootstrap" }

func (b runtimeBootstrap) describe(ctx context.Context, at step) (description, diag.List) {
	given := tfvalue.Attributes{}
	for _, name := range bootstrap.Arguments() {
		given[name] = at.config[name]
	}
	arguments, problems := tfvalue.ToExpr(given.Object(), diag.Place{})
	options, found := bootstrap.ReadOptions(arguments)
	problems.Add(found...)

	described := description{identity: bootstrapIdentity(), composition: bootstrap.Name, derived: bootstrapDefaults(at.config, nil, "")}
	// Validate downloads nothing.
	if options == nil || !at.session.configured && options.URL != "" {
		return described, problems
	}
	if at.applying() {
		// These are the bytes that were planned, or none are applied.
		options.Checksum = bootstrapChecksum(at.planned)
	}
	guard, undecided, found := chooseGuard(ctx, at)
	if problems.Add(found...); problems.HasErrors() {
		return described, problems
	}
	prepared, found := b.engine.Bootstrap(ctx, engine.BootstrapRequest{
		Options: options, Host: policy.Terraform, Guard: guard, LastChecksum: bootstrapChecksum(at.before),
	})
	if problems.Add(found...); prepared == nil {
		return described, problems
	}
	described.deployment, described.derived = prepared.Deployment, bootstrapDefaults(at.config, options, prepared.Checksum)
	if undecided {
		described.undecided = bootstrap.GuardIDs()
	}
	return described, problems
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

// chooseGuard returns the guard's API version, and whether a plan must leave
// that to the apply. Terraform plans again before it applies, and insists on the
// same values, while a probe may fail at either time. So a plan promises only
// what the environment pins, or what is installed: a failed probe keeps that.
func chooseGuard(ctx context.Context, at step) (version *expr.Value, undecided bool, problems diag.List) {
	pin, pinned, problems := engine.PinnedGuard()
	installed, promised := objectsOf(at.before).Refs(), engine.GuardVersionAmong(objectsOf(at.planned).Refs())
	switch {
	case !at.session.configured:
		return expr.UnknownValue(), true, nil
	case promised != "":
		return expr.String(promised), false, nil
	case pinned:
		return expr.String(pin), false, nil
	case at.session.cluster == nil:
		return expr.UnknownValue(), true, append(problems, engine.UnresolvedGuard())
	case !at.applying() && len(at.before) == 0:
		return expr.UnknownValue(), true, problems
	}
	// What another cluster has says nothing of this one. The caller reports a failure to compare.
	prior := &lifecycle.State{Record: lifecycle.Record{Cluster: at.before.Nested("record").Text("cluster")}}
	if connection, _ := at.session.compare(ctx, prior); connection == lifecycle.OtherConfigured {
		installed = nil
	}
	resolved, problems := at.session.cluster.ResolveGuard(ctx, installed)
	if !at.applying() {
		// Each apply says so. A plan that changes nothing need not.
		problems = slices.DeleteFunc(problems, func(d diag.Diagnostic) bool { return d.Code == diag.GuardNotServed })
	}
	return expr.String(resolved), resolved == "" || resolved != engine.GuardVersionAmong(installed), problems
}

func (runtimeBootstrap) live(hydrated tftypes.Value) tfvalue.Attributes {
	tree, _ := tfvalue.ToExpr(hydrated, diag.Place{}) // it holds only texts and booleans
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

func (runtimeBootstrap) importable(id string) (artifact.Owner, diag.List) {
	owner := engine.BootstrapOwner()
	if id != owner.ID() {
		return owner, diag.List{diag.Errorf(diag.ImportMismatch, "%q is not the id of the runtime", id).Fix("A cluster has one, and its id is %s.", owner.ID())}
	}
	return owner, nil
}

func (runtimeBootstrap) imported(k8sops.State) tfvalue.Attributes {
	return tfvalue.Attributes{"wait": tfvalue.FromJSON(true)}
}
