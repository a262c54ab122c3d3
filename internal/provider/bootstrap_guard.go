package provider

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
)

// chooseGuard returns the guard's API version, and whether a plan must leave
// that to the apply. Terraform plans again before it applies, and insists on the
// same values, while a probe may fail at either time. So a plan promises only
// what the environment pins, or what is installed: a failed probe keeps that.
func chooseGuard(ctx context.Context, call call) (version *expr.Value, leftToApply bool, problems diag.List) {
	pin, pinned, problems := engine.PinnedGuard()
	installed, promised := objectsOf(call.before).Refs(), engine.GuardVersionAmong(objectsOf(call.planned).Refs())
	switch {
	case !call.session.configured:
		return expr.UnknownValue(), true, nil
	case promised != "":
		return expr.String(promised), false, nil
	case pinned:
		return expr.String(pin), false, nil
	case call.session.cluster == nil:
		return expr.UnknownValue(), true, append(problems, engine.UnresolvedGuard())
	case !call.isApply() && len(call.before) == 0:
		return expr.UnknownValue(), true, problems
	}
	// A guard that is installed on another cluster does not count. The caller reports a failure to compare.
	prior := &lifecycle.State{Record: lifecycle.Record{Cluster: call.before.Nested("record").Text("cluster")}}
	connection, _ := call.session.compare(ctx, prior)
	if connection == lifecycle.OtherConfigured {
		installed = nil
	}
	resolved, problems := call.session.cluster.ResolveGuard(ctx, installed)
	if !call.isApply() {
		// Only an apply warns of this, so that a plan without changes has no warning.
		problems = withoutCode(problems, diag.GuardNotServed)
	}
	return expr.String(resolved), resolved == "" || resolved != engine.GuardVersionAmong(installed), problems
}
