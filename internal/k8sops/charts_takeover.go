package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/release"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// isMovedFromHelm reports whether a node's object belongs to the helm_release that was moved to the instance.
func (o *operation) isMovedFromHelm(n *walk.Node) bool {
	return n.Chart.Is(policy.ChartObject, policy.ChartCRD) && n.Chart.Release.ID() == o.caller.HelmRelease
}

// takesOver reports whether the run may take the chart's objects from Helm.
func (c *chart) takesOver() bool {
	return c.op.caller.HelmRelease == c.release.ID() || slices.ContainsFunc(c.objects, func(n *walk.Node) bool {
		return n.Writes() && (n.Apply.Effective().Adopts() || n.Lifecycle.Creation != policy.Create)
	})
}

// helmRelease gives the release that the run takes over, or nil.
func (c *chart) helmRelease(ctx context.Context) (*release.HelmRelease, error) {
	c.findHelm.Do(func() {
		if c.takesOver() {
			c.helm, c.helmErr = release.FindHelmRelease(ctx, c.op.executor.client, c.release)
		}
		if c.helm == nil || c.op.caller.HelmRelease == c.release.ID() {
			return
		}
		// A release that has none of the chart's objects only has the same name.
		if _, dropped := c.compareWithHelm(c.helm); len(dropped) == len(c.helm.Objects) {
			c.helm = nil
		}
	})
	return c.helm, c.helmErr
}

func (c *chart) compareWithHelm(helm *release.HelmRelease) (changed bool, dropped []artifact.Ref) {
	planned := make([]artifact.Resource, len(c.objects))
	for i, n := range c.objects {
		planned[i] = *n.Resource
	}
	return helm.Compare(planned, c.release.Namespace)
}

// retireHelmReleases follows the writes, so that Helm keeps a release whose takeover has failed.
func (a *apply) retireHelmReleases(ctx context.Context) error {
	for _, c := range a.charts {
		if !slices.ContainsFunc(c.objects, func(n *walk.Node) bool { return !n.IsInactive() }) {
			continue
		}
		helm, err := c.helmRelease(ctx)
		if err == nil && helm != nil {
			err = helm.Retire(ctx, a.executor.client)
			c.reportTakeover(helm, "has been")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *chart) reportTakeover(helm *release.HelmRelease, tense string) {
	c.op.reporter.Add(diag.Warningf(diag.HelmRelease, "the Helm release %s %s taken over by %s, and hidden from helm", c.release.ID(), tense, c.op.plan.Owner).
		Fix("Its records stay. Once you do not need its history, run: kubectl delete secret -n %s -l owner=typekro,name=%s", c.release.Namespace, c.release.Name))
	if _, dropped := c.compareWithHelm(helm); len(dropped) > 0 {
		c.op.reporter.Add(diag.Warningf(diag.ObjectRetained, "the Helm release %s has objects that the chart does not render now, and they stay: %s", c.release.ID(), artifact.Enumerate(dropped)).
			Fix("Check the values. If you do not need those objects, delete them with kubectl."))
	}
}
