package release

import (
	"context"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
)

// takeover is a chart's relation to the release of Helm's that it takes over.
type takeover struct {
	find sync.Once
	// helm is nil if there is none.
	helm *HelmRelease
	err  error
	// changes says that the chart's objects differ from the release's, and dropped lists those that it lacks.
	changes bool
	dropped []artifact.Ref
}

// helmRelease gives the release that the run takes over, or nil.
func (c *chart) helmRelease(ctx context.Context) (*HelmRelease, error) {
	t, isMoved := &c.takeover, c.MovedRelease == c.release.ID()
	t.find.Do(func() {
		adopts := slices.ContainsFunc(c.objects, func(n *walk.Node) bool { return n.Writes() && n.Lifecycle.Adopts(n.Apply.Effective()) })
		if isMoved || adopts {
			t.helm, t.err = FindHelmRelease(ctx, c.Walker.Client, c.release)
		}
		if t.helm == nil {
			return
		}
		planned := make([]artifact.Resource, len(c.objects))
		for i, n := range c.objects {
			planned[i] = *n.Resource
		}
		t.changes, t.dropped = t.helm.Compare(planned, c.release.Namespace)
		if !isMoved && len(t.dropped) == len(t.helm.Objects) {
			t.helm = nil // a release that has none of the chart's objects only has the same name
		}
	})
	return t.helm, t.err
}

// RetireHelmReleases follows the writes, so that Helm keeps a release whose takeover has failed.
func (h Handler) RetireHelmReleases(ctx context.Context) error {
	for _, c := range h.Charts {
		if !slices.ContainsFunc(c.objects, func(n *walk.Node) bool { return !n.IsInactive() }) {
			continue
		}
		helm, err := c.helmRelease(ctx)
		if helm != nil {
			err = helm.Retire(ctx, h.Runner.Client, h.Runner.Before)
		}
		if err != nil {
			return err
		}
		if helm != nil {
			c.reportTakeover("has been")
		}
	}
	return nil
}

func (c *chart) reportTakeover(tense string) {
	c.Walker.Reporter.Add(diag.Warningf(diag.HelmRelease, "the Helm release %s %s taken over by %s, and hidden from helm", c.release.ID(), tense, c.Walker.Graph.Plan.Owner).
		Fix("Its records stay. Once you do not need its history, run: kubectl delete secret -n %s -l owner=typekro,name=%s", c.release.Namespace, c.release.Name))
	if dropped := c.takeover.dropped; len(dropped) > 0 {
		c.Walker.Reporter.Add(diag.Warningf(diag.ObjectRetained, "the Helm release %s has objects that the chart does not render now, and they stay: %s", c.release.ID(), artifact.Enumerate(dropped)).
			Fix("Check the values. If you do not need those objects, delete them with kubectl."))
	}
}
