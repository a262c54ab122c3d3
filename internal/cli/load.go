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
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// loadComposition gives nil if there are errors.
func (r *request) loadComposition(files *input.Files) (*engine.Composition, diag.List) {
	arguments, problems := r.compositionArguments(files)
	if problems.HasErrors() {
		return nil, problems
	}
	c, found := new(engine.Engine).Load(arguments)
	return c, append(problems, found...)
}

func (r *request) compositionArguments(files *input.Files) (*expr.Value, diag.List) {
	composition := r.composition
	var problems diag.List
	if r.side == render.DefinitionSide {
		composition.Apply = r.instance.Apply
		if ignored := r.instanceFlagsGiven(); ignored != nil {
			problems.Add(diag.Warningf(diag.Usage, "--side definition does not use %s", strings.Join(ignored, ", ")).Fix("To include the instance, leave out --side."))
		}
	}
	arguments, found := composition.Arguments(files)
	return arguments, append(problems, found...)
}

// instanceArguments reads the instance. defaultNamespace, if it is not empty, is for one that is given no namespace.
func (r *request) instanceArguments(a *app, c *engine.Composition, defaultNamespace string) (*expr.Value, diag.List) {
	instance := r.instance
	instance.Namespace, instance.DefaultNamespace = a.connector.namespaceFlag, defaultNamespace
	return instance.Arguments(a.files, c.Composition)
}

func (r *request) secretValues(a *app, c *engine.Composition) (map[string]string, diag.List) {
	return r.secrets.Values(a.files, a.process.getenv, sensitiveInputs(c.Composition))
}

// loadBundle prepares what --side asks for: the composition's shared objects, the instance, or both.
func (r *request) loadBundle(a *app) (deployer.Bundle, diag.List) {
	arguments, problems := r.compositionArguments(a.files)
	if problems.HasErrors() {
		return deployer.Bundle{}, problems
	}
	c, found := new(engine.Engine).Load(arguments)
	problems.Add(found...)
	if c != nil {
		problems.Add(c.RequireRevision()...)
	}
	bundle := deployer.Bundle{TargetGiven: input.GivesTarget(arguments)}
	if r.side != render.InstanceSide && !problems.HasErrors() {
		bundle.Definition, found = r.prepareDefinition(a, c)
		problems.Add(found...)
	}
	if r.side != render.DefinitionSide && !problems.HasErrors() {
		bundle.Instance, bundle.Secrets, found = r.prepareInstance(a, c)
		problems.Add(found...)
	}
	return bundle, problems
}

func (r *request) prepareDefinition(a *app, c *engine.Composition) (*engine.Deployment, diag.List) {
	definition, problems := engine.Definition(c, policy.Standalone, expr.String(a.connector.executor.InventoryNamespace))
	if r.side == render.DefinitionSide && definition != nil && len(definition.Plan.Resources) == 0 {
		problems.Add(diag.Warningf(diag.Usage, "%s has no shared objects, as it has no prerequisites and its target is direct", definition.Plan.Owner))
	}
	return definition, problems
}

// prepareInstance also returns the values of the sensitive inputs. As in kubectl,
// an instance that names no namespace is in that of the kubeconfig's context.
func (r *request) prepareInstance(a *app, c *engine.Composition) (*engine.Deployment, map[string]string, diag.List) {
	namespace, problems := a.connector.namespace()
	if problems.HasErrors() {
		return nil, nil, problems
	}
	arguments, problems := r.instanceArguments(a, c, namespace)
	secrets, found := r.secretValues(a, c)
	problems.Add(found...)
	if problems.HasErrors() {
		return nil, nil, problems
	}
	instance, found := engine.Instance(c, arguments, policy.Standalone)
	problems.Add(found...)
	if problems.HasErrors() {
		return nil, nil, problems
	}
	return instance, secrets, append(problems, instance.CheckSecrets(slices.Sorted(maps.Keys(secrets)))...)
}
