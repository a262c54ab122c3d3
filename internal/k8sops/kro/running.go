package kro

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Running is what the live RGD and instance tell of the secrets in an instance's children.
type Running struct {
	// MayHaveSecrets is false only if the graph is known to have and to read no Secret.
	MayHaveSecrets bool
	// IsPlanned says that the graph is the plan's, whose sensitive fields are known.
	IsPlanned bool
	// PlainValues are those that stand in the RGD or in the instance's spec, and so come from no Secret.
	PlainValues []any
}

// Running reads the graph that KRO has been running. What cannot be read counts as secret.
func (c Checker) Running(ctx context.Context) Running {
	ref, _ := c.Graph.Plan.GraphRef()
	rgd, _ := c.Client.GetManaged(ctx, ref)
	if rgd == nil {
		return Running{MayHaveSecrets: true}
	}
	nodes := expr.Keys("spec", "resources").Each().Each().Find(rgd)
	running := Running{IsPlanned: c.IsGraphLive(ctx), MayHaveSecrets: slices.ContainsFunc(nodes, func(field expr.Field) bool {
		templateOrReference, _ := field.Value.(cluster.Object)
		return kinds.IsSecret(artifact.RefOf(templateOrReference).GroupKind())
	})}
	if running.MayHaveSecrets {
		instance, _ := c.Client.GetManaged(ctx, c.Graph.Plan.Owner.Ref())
		running.PlainValues = fields.Scalars([]any{rgd["spec"], instance["spec"]})
	}
	return running
}
