package k8sops

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/release"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// chart is the nodes of one release in one run.
type chart struct {
	op      *operation
	release policy.Release
	// objects has the CRDs too. Record and secrets may be nil.
	objects, hooks  []*walk.Node
	record, secrets *walk.Node

	findHelm sync.Once
	helm     *release.HelmRelease
	helmErr  error
}

// chartsOf groups the nodes that come from charts.
func chartsOf(op *operation) []*chart {
	var charts []*chart
	for _, n := range op.walker.Graph.Nodes {
		if n.Chart == nil {
			continue
		}
		index := slices.IndexFunc(charts, func(c *chart) bool { return c.release == n.Chart.Release })
		if index < 0 {
			index, charts = len(charts), append(charts, &chart{op: op, release: n.Chart.Release})
		}
		switch c := charts[index]; n.Chart.Part {
		case policy.ChartObject, policy.ChartCRD:
			c.objects = append(c.objects, n)
		case policy.ChartHookObject:
			c.hooks = append(c.hooks, n)
		case policy.ChartRecord:
			c.record = n
		case policy.ChartSecrets:
			c.secrets = n
		case policy.ChartPreHooks:
		}
	}
	return charts
}

func (o *operation) chartOf(n *walk.Node) *chart {
	return o.charts[slices.IndexFunc(o.charts, func(c *chart) bool { return c.release == n.Chart.Release })]
}

// isMovedFromHelm reports whether a node's object belongs to the helm_release that was moved to the instance.
func (o *operation) isMovedFromHelm(n *walk.Node) bool {
	return n.Chart.Is(policy.ChartObject, policy.ChartCRD) && n.Chart.Release.ID() == o.caller.HelmRelease
}

func (c *chart) runner(before func(context.Context) error) release.Runner {
	return release.Runner{Client: c.op.executor.client, Reporter: c.op.reporter, Owner: c.op.plan.Owner, Before: before}
}

// completeSecrets adds the pins and the rendered fields to the chart's Secret.
func (c *chart) completeSecrets(ctx context.Context, secret cluster.Object) (cluster.Object, error) {
	renderer, client := c.secrets.Chart.Renderer, c.op.executor.client
	if renderer == nil {
		return nil, diag.Errorf(diag.InvalidDocument, "a plan that was read from JSON does not hold its chart").Fix("Deploy from the composition.")
	}
	stored, err := client.Get(ctx, artifact.RefOf(secret))
	// A plan may lack the secrets, and the permission to read them.
	if !expr.IsConcrete(secret) || c.op.walker.Mode == walk.DryRun && cluster.Is(err, cluster.Forbidden) {
		for _, key := range renderer.Keys() {
			secret = expr.Keys("stringData", key).Set(secret, expr.Masked{})
		}
		return secret, nil
	}
	if err != nil {
		return nil, err
	}
	request := policy.LateRequest{
		Inputs: map[string]string{}, Stored: report.SecretData(stored), Version: cluster.Meta(secret).GetAnnotations()[policy.ChartSecretsVersionAnnotation],
		Live: func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			return c.read(ctx, artifact.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
		},
	}
	inputs, _ := secret["stringData"].(map[string]any)
	for key, input := range inputs {
		text, isText := input.(string)
		if !isText {
			return nil, diag.Errorf(diag.ChartSecret, "live data in the chart's values must be a string, and is %s", expr.TypeName(input)).Fix("Convert it with string().")
		}
		request.Inputs[key] = text
	}
	data, problems := renderer.Render(request)
	if problems.HasErrors() {
		return nil, problems.Err()
	}
	c.op.reporter.Add(problems...)
	for key, text := range data {
		secret = expr.Keys("stringData", key).Set(secret, text)
	}
	return secret, nil
}

func (c *chart) read(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
	served, err := c.op.executor.client.Resolve(ctx, ref.APIVersion, ref.Kind)
	if cluster.Is(err, cluster.KindNotServed) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !served.Namespaced {
		ref.Namespace = ""
	}
	return c.op.executor.client.Get(ctx, ref)
}

// digest covers the chart's result: its objects and hooks, and the data of its Secret.
func (c *chart) digest() (string, error) {
	// Nodes are in the order of their ids, which a rename of the entry may change.
	var digests []string
	for _, n := range slices.Concat(c.objects, c.hooks) {
		digest, err := canon.Digest("chart-object", n.Desired.Map(func(leaf *expr.Value) *expr.Value {
			if c.secrets != nil && slices.Contains(leaf.Roots(), c.secrets.ID) {
				return expr.Null()
			}
			return leaf
		}))
		if err != nil {
			return "", err
		}
		digests = append(digests, digest)
	}
	slices.Sort(digests)
	var late any
	if c.secrets != nil && len(c.secrets.Objects()) > 0 {
		late = c.secrets.Objects()[0]["data"]
	}
	return canon.Digest("chart", []any{digests, late})
}

// takesOver reports whether the run may take the chart's objects from Helm.
func (c *chart) takesOver() bool {
	return c.op.caller.HelmRelease == c.release.ID() || slices.ContainsFunc(c.objects, func(n *walk.Node) bool {
		return n.Writes() && n.Chart.Is(policy.ChartObject) && (n.Apply.Effective().Adopts() || n.Lifecycle.Creation != policy.Create)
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

func (c *chart) recordRef() artifact.Ref {
	outline, _ := c.record.Identity.Outline().JSON().(map[string]any)
	return artifact.RefOf(outline)
}

// action is "install" or "upgrade", or empty if the chart's result is the one for which the hooks have run.
func (c *chart) action(ctx context.Context) (string, error) {
	record, err := c.runner(nil).ReadRecord(ctx, c.recordRef())
	if err != nil {
		return "", err
	}
	if record != nil {
		digest, err := c.digest()
		if digest == record.Digest {
			return "", err
		}
		return "upgrade", err
	}
	helm, err := c.helmRelease(ctx)
	if helm != nil && helm.Deployed {
		if changed, _ := c.compareWithHelm(helm); !changed {
			return "", nil
		}
		return "upgrade", nil
	}
	if c.wasInstalled() {
		return "upgrade", err
	}
	return "install", err
}

// wasInstalled tells an install from the upgrade of a chart that had no hooks, or whose record is lost.
// An install that has failed has its record in the inventory, unwritten.
func (c *chart) wasInstalled() bool {
	if entry, listed := c.op.tracker.Earlier(c.recordRef()); listed {
		return entry.Written.UID != ""
	}
	return c.op.stored != nil && c.op.stored.Phase != artifact.PhaseIncomplete && slices.ContainsFunc(c.op.stored.Entries, func(entry artifact.Entry) bool {
		return slices.ContainsFunc(c.objects, func(n *walk.Node) bool { return n.ID == entry.Node && n.Chart.Is(policy.ChartObject) })
	})
}

// preparedHooks gives the hooks whose objects have been computed.
func (c *chart) preparedHooks() []release.Hook {
	var hooks []release.Hook
	for _, n := range c.hooks {
		for _, object := range n.Objects() {
			hooks = append(hooks, release.Hook{Node: n.ID, HelmHook: *n.Chart.Hook, Object: object})
		}
	}
	return hooks
}

func (c *chart) completeRecord(secret cluster.Object) (cluster.Object, error) {
	var refs []artifact.Ref
	for _, n := range c.objects {
		for _, object := range n.Objects() {
			refs = append(refs, artifact.RefOf(object))
		}
	}
	digest, err := c.digest()
	return expr.Keys("stringData").Set(secret, release.NewRecord(c.op.plan.Owner, digest, refs, c.preparedHooks()).Data()), err
}

// handleChart carries out the nodes of a chart that are not plain objects.
func (a *apply) handleChart(ctx context.Context, n *walk.Node, desired []cluster.Object) ([]cluster.Object, error) {
	c := a.chartOf(n)
	var secret cluster.Object
	var err error
	switch n.Chart.Part {
	case policy.ChartHookObject:
		a.declare(n, desired[0]) // The reporter learns of its secrets.
		return desired, nil
	case policy.ChartPreHooks:
		return nil, a.runChartHooks(ctx, c, "pre-", nil)
	case policy.ChartSecrets:
		secret, err = c.completeSecrets(ctx, desired[0])
	default:
		err = a.runChartHooks(ctx, c, "post-", c.objects)
		if err == nil {
			secret, err = c.completeRecord(desired[0])
		}
	}
	if err != nil {
		return nil, err
	}
	a.tracker.IntendFields(artifact.RefOf(secret), a.declare(n, secret))
	return a.writes.handle(ctx, n, []cluster.Object{secret})
}

// runChartHooks runs the hooks before or after an install or an upgrade. As with helm --wait, they follow the readiness of some nodes.
func (a *apply) runChartHooks(ctx context.Context, c *chart, when string, after []*walk.Node) error {
	action, err := c.action(ctx)
	hooks := release.For(when+action, c.preparedHooks())
	if err != nil || len(hooks) == 0 {
		return err
	}
	for _, n := range after {
		if a.wait && err == nil && !n.IsInactive() {
			err = a.walker.Await(ctx, n, walk.Ready)
		}
	}
	if err != nil {
		return err
	}
	return c.runner(a.journal.BeforeWrite).Run(ctx, when+action, hooks)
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
			Fix("Check the values. If those objects are to go, delete them with kubectl."))
	}
}

// handleChart gives a chart's own nodes as they would be after the apply, and says whether it has handled the node.
func (d *dryRun) handleChart(ctx context.Context, n *walk.Node, desired []cluster.Object) ([]cluster.Object, bool, error) {
	switch {
	case n.Chart.Is(policy.ChartHookObject):
		return desired, true, nil
	case n.Chart.Is(policy.ChartSecrets):
		secret, err := d.chartOf(n).completeSecrets(ctx, desired[0])
		return []cluster.Object{secret}, err != nil, err
	case n.Chart.Is(policy.ChartRecord):
		// Its content follows from the other nodes, which show any change.
		return desired, true, d.intend(n, desired, true)
	}
	return desired, false, nil
}

// announceCharts says which hooks the apply will run, and which releases it will take over.
func (d *dryRun) announceCharts(ctx context.Context) {
	for _, c := range d.charts {
		if !slices.ContainsFunc(slices.Concat(c.objects, c.hooks, []*walk.Node{c.secrets}), func(n *walk.Node) bool { return n != nil && d.checked[n.ID] }) {
			continue
		}
		// What a plan may not read, it does not announce. The apply reports it.
		if helm, _ := c.helmRelease(ctx); helm != nil {
			c.reportTakeover(helm, "will be")
		}
		c.checkCapabilities(ctx)
		if c.record != nil && d.purpose == checkPlan {
			c.announceHooks(ctx)
		}
	}
}

// checkCapabilities warns where Helm, which asks the cluster, would render other objects.
func (c *chart) checkCapabilities(ctx context.Context) {
	if len(c.objects) == 0 || c.objects[0].Chart.Probe == nil {
		return
	}
	probe, client := c.objects[0].Chart.Probe, c.op.executor.client
	version, err := client.ServerVersion(ctx)
	served := slices.DeleteFunc(probe.Asks(), func(name string) bool { return !client.HasAPI(ctx, name) })
	if err != nil || !probe.Differs(version, served) {
		return
	}
	remedy := "Set kube_version to " + strconv.Quote(version)
	if len(served) > 0 {
		remedy += ", and add to api_versions " + diag.Quoted(served)
	}
	c.op.reporter.Add(diag.Warningf(diag.ChartCapabilities, "with this cluster's version and APIs, the chart %s of %s would give other objects than the plan has", c.release.Chart, c.op.plan.Owner).
		Fix("%s.", remedy))
}

func (c *chart) announceHooks(ctx context.Context) {
	action, _ := c.action(ctx)
	hooks := make([]release.Hook, len(c.hooks))
	for i, n := range c.hooks {
		hooks[i] = release.Hook{Node: n.ID, HelmHook: *n.Chart.Hook}
	}
	var steps []string
	for _, event := range []string{"pre-" + action, "post-" + action} {
		for _, hook := range release.For(event, hooks) {
			steps = append(steps, hook.Node+" ("+event+")")
		}
	}
	if len(steps) > 0 {
		c.op.reporter.Add(diag.Warningf(diag.ChartHook, "the apply of %s runs these hooks of the chart %s, in order: %s", c.op.plan.Owner, c.release.Chart, strings.Join(steps, ", ")))
	}
}
