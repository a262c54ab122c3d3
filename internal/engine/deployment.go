package engine

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// Deployment is an instance, or the shared objects of a composition, as a host
// is to run it. It can be applied once its plan is Known.
type Deployment struct {
	Plan    *artifact.Plan
	Preview *preview.Preview
	// instanceOf is nil for a composition's shared objects.
	instanceOf *Composition
}

// Definition prepares a composition's shared objects. If its plan has no
// resources, it needs no cluster. A nil composition gives nil. inventoryNamespace
// is where it is published: empty for the default, and perhaps unknown.
func Definition(c *Composition, host policy.Host, inventoryNamespace *expr.Value) (*Deployment, diag.List) {
	if c == nil {
		return nil, nil
	}
	compiled, problems := compileDefinition(c, inventoryNamespace)
	deployment, problems := prepare(c, compiled, host, problems)
	if deployment != nil && c.toPublish != nil {
		// In full it would repeat the arguments, and put the text of their files into the plan.
		entry := deployment.Preview.Objects[artifact.PublicationID]
		entry.Outlined = true
		deployment.Preview.Objects[artifact.PublicationID] = entry
	}
	return deployment, problems
}

// Instance prepares an instance from its arguments. With a nil composition it
// checks just those, and gives nil.
func Instance(c *Composition, arguments *expr.Value, host policy.Host) (*Deployment, diag.List) {
	compiled, problems := compileInstance(c, arguments)
	if c == nil {
		return nil, problems
	}
	deployment, problems := prepare(c, compiled, host, problems)
	if deployment != nil {
		deployment.instanceOf = c
	}
	return deployment, problems
}

func compileInstance(c *Composition, arguments *expr.Value) (*artifact.Plan, diag.List) {
	instance, problems := source.Instance(arguments)
	if c == nil || problems.HasErrors() {
		return nil, problems
	}
	compiled, found := compile.Instance(c.Composition, instance)
	return compiled, append(problems, found...)
}

func prepare(c *Composition, compiled *artifact.Plan, host policy.Host, problems diag.List) (*Deployment, diag.List) {
	problems.Add(c.RequireRevision()...)
	if compiled == nil {
		return nil, problems
	}
	problems.Add(compile.CheckHost(compiled, host)...)
	problems.Add(compile.CheckJobs(compiled)...)
	previewed, found := preview.Of(compiled)
	problems.Add(found...)
	if problems.HasErrors() {
		return nil, problems
	}
	return &Deployment{Plan: compiled, Preview: previewed}, problems
}

// CheckSecrets reports the sensitive inputs that are not among the names, and
// the names that are not sensitive inputs.
func (d *Deployment) CheckSecrets(names []string) diag.List {
	return compile.CheckSecrets(d.Plan, names)
}
