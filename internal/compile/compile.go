// Package compile lowers plans to artifact plans, for either target. It is
// pure, and no host can change what it gives.
package compile

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// compilerVersion changes when a compiler gives other artifacts for the same plan.
const compilerVersion = 1

// Definition compiles the objects that all instances of a composition share. A
// plan with no resources needs no cluster. It gives no plan if there are errors.
func Definition(c *plan.Composition) (*artifact.Plan, diag.List) {
	return PublishedDefinition(c, nil)
}

// PublishedDefinition is Definition with the ConfigMap that publishes the composition, which may be nil.
func PublishedDefinition(c *plan.Composition, publication *expr.Value) (*artifact.Plan, diag.List) {
	// On direct, what a node needs is checked for each instance, as its spec may switch the node off.
	needs := slices.DeleteFunc(slices.Clone(c.Capabilities), func(need policy.Capability) bool {
		return c.Target == policy.Direct && need.Node != ""
	})
	b := newBuilder(subject{identity: c.Identity, inputs: c.Inputs, needs: needs, options: c.CompilerOptions, composition: c}, c.Graph)
	b.problems.Add(c.Apply.Check(policy.Apply{}, c.Places["apply"])...)
	last := b.addDefinition()
	if publication != nil {
		// It comes last, so that nobody reads a composition whose shared objects are not ready.
		b.addAfter(last, artifact.Resource{
			ID: artifact.PublicationID, Role: artifact.RolePublication, Operation: artifact.Write, Intent: intentOf(publication, policy.Namespaced),
		})
	}
	b.out.SemanticContent = c.Digest
	return b.finish(c.Digest != "")
}

// Instance plans an instance, and compiles it for the composition's target. It
// gives no plan if there are errors, and one without digests while a value is unknown.
func Instance(c *plan.Composition, in plan.Instance) (*artifact.Plan, diag.List) {
	p, problems := c.Plan(in)
	if p == nil {
		return nil, problems
	}
	s := subjectOf(p, c.Target)
	s.composition = c
	if c.Target == policy.KRO {
		// One RGD serves every spec.
		s.needs = c.Capabilities
	}
	compiled, faults := compileInstance(s, p, in)
	return compiled, append(problems, faults...)
}
