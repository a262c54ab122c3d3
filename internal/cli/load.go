package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/cli/deployer"
	"github.com/typekro/terraform-provider-typekro/internal/cli/input"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// These give nil, or false, once the run has an error.

func (a *app) loadComposition(r *request) *engine.Composition {
	flags := r.composition
	if r.side == string(render.DefinitionSide) {
		flags.Apply = r.instance.Apply
	}
	if idle := r.idleFlags(); idle != nil {
		a.problems.Add(diag.Warningf(diag.Usage, "--side definition does not use %s", strings.Join(idle, ", ")).Fix("To include the instance, leave out --side."))
	}
	arguments, problems := flags.Arguments(&a.files)
	if !a.check(problems) {
		return nil
	}
	r.targetGiven = input.GivesTarget(arguments)
	composition, problems := a.engine.Load(arguments)
	a.check(problems)
	return composition
}

func (a *app) loadInstance(r *request, c *engine.Composition) *expr.Value {
	if a.problems.HasErrors() {
		return nil
	}
	r.instance.Namespace = a.connection.namespace
	arguments, problems := r.instance.Arguments(&a.files, c.Composition)
	a.check(problems)
	return arguments
}

func (a *app) loadSecrets(r *request, c *engine.Composition) map[string]string {
	secrets, problems := r.secrets.Values(&a.files, a.getenv, plan.InputNames(c.Inputs, plan.SensitiveInput))
	a.check(problems)
	return secrets
}

// loadBundle prepares the sides that a request asks for. As in kubectl, an
// instance that names no namespace is in that of the kubeconfig's context.
func (a *app) loadBundle(r *request) (deployer.Bundle, bool) {
	var b deployer.Bundle
	c := a.loadComposition(r)
	if c == nil || !a.check(c.RequireRevision()) {
		return b, false
	}
	b.TargetGiven = r.targetGiven
	var problems diag.List
	if r.side != string(render.InstanceSide) {
		b.Definition, problems = engine.Definition(c, policy.Standalone, expr.String(a.connection.executor.InventoryNamespace))
		a.check(problems)
	}
	if r.side == string(render.DefinitionSide) {
		if b.Definition != nil && len(b.Definition.Plan.Resources) == 0 {
			a.problems.Add(diag.Warningf(diag.Usage, "%s has no shared objects, as it has no prerequisites and its target is direct", b.Definition.Plan.Owner))
		}
		return b, !a.problems.HasErrors()
	}
	r.instance.DefaultNamespace = a.namespace()
	arguments := a.loadInstance(r, c)
	if b.Secrets = a.loadSecrets(r, c); a.problems.HasErrors() {
		return b, false
	}
	if b.Instance, problems = engine.Instance(c, arguments, policy.Standalone); !a.check(problems) {
		return b, false
	}
	return b, a.check(b.Instance.CheckSecrets(slices.Sorted(maps.Keys(b.Secrets))))
}
