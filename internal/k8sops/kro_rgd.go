package k8sops

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/preflight"
)

// requireKRO tells a cluster without KRO from a kind that is about to be served.
func (r *run) requireKRO(ctx context.Context, n *node) error {
	if n.Role != artifact.RoleGraph {
		return nil
	}
	_, err := r.client.Resolve(ctx, n.Identity.APIVersion, n.Identity.Kind)
	if cluster.Is(err, cluster.KindNotServed) {
		return diag.Errorf(diag.KROMissing, "the cluster does not serve %s in %s", n.Identity.Kind, n.Identity.APIVersion).
			Fix(`Install KRO, for which there is typekro_runtime_bootstrap, or use target = "direct".`)
	}
	return err
}

// requireObject reads an object of the definition side, which an instance never writes.
func (r *run) requireObject(ctx context.Context, n *node, desired cluster.Object) (cluster.Object, error) {
	if err := r.requireKRO(ctx, n); err != nil {
		return nil, err
	}
	ref := artifact.RefOf(desired)
	problem := func(live cluster.Object) error {
		switch {
		case live == nil || cluster.Meta(live).GetDeletionTimestamp() != nil:
			return diag.Errorf(diag.ObjectMissing, "%s, of composition %s, is not in the cluster", ref, r.plan.Owner.Composition).
				Fix("Apply the composition first. With Terraform or OpenTofu, pass the typekro_composition resource, not a plain value.")
		case n.ID == artifact.GraphID && graphDigest(live) != r.plan.GraphDigest:
			return diag.Errorf(diag.GraphMismatch, "%s is not the definition that %s was planned with", ref, r.plan.Owner).
				Fix("Apply the composition first, or plan the instance with the composition that is in the cluster.")
		}
		return nil
	}
	// Many instances share one look at their definition, but only the server's word fails one.
	live, err := r.client.GetManaged(ctx, ref)
	if err == nil && problem(live) != nil {
		live, err = r.client.Get(ctx, ref)
	}
	return live, cmp.Or(err, problem(live))
}

func graphDigest(rgd cluster.Object) string {
	return cluster.Meta(rgd).GetAnnotations()[artifact.GraphAnnotation]
}

// KRO tries a graph again by itself. It sees a new kind a moment after that is
// served, and a new field only when its copy of the schema is five minutes old.
const (
	kindPatience = 10 * time.Second
	// vettedPatience is for a graph that this run has found to be sound.
	vettedPatience = 6 * time.Minute
)

var (
	unknownKind  = regexp.MustCompile(`failed to get (schema|REST mapping) for resource`)
	unknownField = regexp.MustCompile(`schema not found for field|undefined field`)
)

func says(err error, pattern *regexp.Regexp) bool {
	return err != nil && pattern.MatchString(err.Error())
}

// watchGraph is watch for an RGD. The failures that have a remedy get their own message.
func (r *run) watchGraph(ctx context.Context, n *node, ref artifact.Ref, inHand cluster.Object, passes judge) (cluster.Object, error) {
	rgd, err := r.watch(ctx, n, ref, inHand, passes)
	outwait := func(failure *regexp.Regexp, patience time.Duration, reason string) {
		if !says(err, failure) {
			return
		}
		patient, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		healed, again := r.watch(patient, n, ref, rgd, func(rgd cluster.Object) (string, error) {
			if verdict, err := passes(rgd); !says(err, failure) {
				return verdict, err
			}
			return reason, nil
		})
		if !cluster.IsInterruption(again) {
			rgd, err = healed, again
		}
	}
	if n.vetted.Load() {
		outwait(unknownKind, vettedPatience, "KRO has not found all of its kinds")
		outwait(unknownField, vettedPatience, "KRO still has an older schema of one of its kinds")
	} else {
		outwait(unknownKind, kindPatience, "KRO has not found all of its kinds")
	}
	switch {
	case says(err, unknownKind):
		err = diag.Errorf(diag.KindMissing, "%s", err).On(n.ID, "").Fix(preflight.InstallKind)
	case says(err, unknownField):
		err = diag.Errorf(diag.GraphRefused, "%s", err).On(n.ID, "").
			Fix("KRO keeps the schema of a kind for five minutes. If the field is new, apply again after that, or restart KRO.")
	case err != nil && strings.Contains(err.Error(), "CELOmitFunction"):
		err = diag.Errorf(diag.OmitDisabled, "%s", err).On(n.ID, "").
			Fix("Run KRO with --feature-gates CELOmitFunction=true (in its chart, config.featureGates.CELOmitFunction), or do without omit().")
	}
	return rgd, err
}
