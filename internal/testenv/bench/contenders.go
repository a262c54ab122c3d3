package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// contender is one way to deploy the workload.
type contender struct {
	part, name string
	// scale multiplies the workload's size.
	scale float64
	// roundTrip is added to each exchange with the cluster.
	roundTrip time.Duration
	compete   func(context.Context, *trial) error
}

// remote is the round trip to a cluster in another region.
const remote = 50 * time.Millisecond

var (
	kubectl         = &contender{"direct", "kubectl", 1, 0, withKubectl}
	instances       = &contender{"direct", "typekro", 1, 0, withTofu(ours, directInstances)}
	floor           = &contender{"direct", "OpenTofu alone", 1, 0, withTofu(nil, Workload.floor)}
	remoteKubectl   = &contender{"remote", "kubectl at 50 ms", 1, remote, withKubectl}
	remoteInstances = &contender{"remote", "typekro at 50 ms", 1, remote, withTofu(ours, directInstances)}
	helmRelease     = &contender{"chart", "helm_release at 50 ms", chartApps / float64(Apps), remote, withHelmRelease}
	chart           = &contender{"chart", "typekro, a chart at 50 ms", chartApps / float64(Apps), remote, withChart}
	kubectlOnKRO    = &contender{"kro", "kubectl and KRO", 1, 0, withKubectlOnKRO}
	onKRO           = &contender{"kro", "typekro on kro", 1, 0, withTofu(ours, kroInstances)}
	manifests       = &contender{"manifest", "kubernetes_manifest", 0.2, 0, withTofu(kubernetesProvider, Workload.manifests)}
	fewInstances    = &contender{"manifest", "typekro", 0.2, 0, withTofu(ours, directInstances)}
	manyInstances   = &contender{"instances", "typekro, an instance for each app", 10, 0, withTofu(ours, directInstances)}
	oneInstance     = &contender{"objects", "typekro, one instance", 10, 0, withOneInstance}
	bundle          = &contender{"bundle", "typekro, a large bundle", bundleApps / float64(Apps), 0, withBundle}
	released        = &contender{"release", "the last release", 1, 0, withTofu(lastRelease, directInstances)}
	remoteReleased  = &contender{"release", "the last release at 50 ms", 1, remote, withTofu(lastRelease, directInstances)}
	releasedOnKRO   = &contender{"release", "the last release on kro", 1, 0, withTofu(lastRelease, kroInstances)}

	contenders = []*contender{
		kubectl, instances, floor, remoteKubectl, remoteInstances, helmRelease, chart, kubectlOnKRO, onKRO,
		manifests, fewInstances, manyInstances, oneInstance, bundle, released, remoteReleased, releasedOnKRO,
	}
)

// apps gives the contender's share of a workload's size.
func (c *contender) apps(size int) int { return max(1, int(math.Round(c.scale*float64(size)))) }

func directInstances(w Workload) Files { return w.Instances(policy.Direct) }
func kroInstances(w Workload) Files    { return w.Instances(policy.KRO) }

// plugin is a provider for OpenTofu.
type plugin struct {
	tool         toolchain.Tool
	name, source string
	// settings is the body of the provider block, with a verb for the kubeconfig.
	settings string
}

var (
	ours               = &plugin{toolchain.Provider, "typekro", tfcli.Source, "config_path = %s"}
	lastRelease        = &plugin{toolchain.ReleasedProvider, ours.name, ours.source, ours.settings}
	kubernetesProvider = &plugin{toolchain.KubernetesProvider, "kubernetes", "hashicorp/kubernetes", "config_path = %s"}
)

// withTofu applies, plans and destroys a module. With no provider, it makes no objects.
func withTofu(provider *plugin, module func(Workload) Files) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		apps := 0
		if provider != nil {
			apps = t.Apps
			if err := t.install(ctx, provider); err != nil {
				return err
			}
		}
		return inTurn(
			t.createNamespaces, t.write(module(t.Workload)), t.tofu("init"),
			t.measure(apply, t.tofu("apply", "-auto-approve")), t.expect(apps),
			t.measure(replan, t.tofu("plan", "-detailed-exitcode")),
			t.measure(destroy, t.tofu("destroy", "-auto-approve")), t.expect(0),
		)(ctx)
	}
}

func withOneInstance(ctx context.Context, t *trial) error {
	t.Spread = false
	return withTofu(ours, Workload.oneInstance)(ctx, t)
}

func (t *trial) tofu(args ...string) action { return t.command(toolchain.Tofu, args...) }

// warmKubectl fills kubectl's caches of discovery and schemas, as daily use does.
func (t *trial) warmKubectl(file string) action {
	return t.command(toolchain.Kubectl, "apply", "--server-side", "--dry-run=server", "--filename="+file)
}

func (t *trial) kubectlApply(file string) action {
	return t.command(toolchain.Kubectl, "apply", "--server-side", "--filename="+file)
}

func (t *trial) kubectlDelete(file string) action {
	return inTurn(t.command(toolchain.Kubectl, "delete", "--wait=false", "--kubeconfig="+t.cluster.Kubeconfig, "--filename="+file), t.expect(0))
}

func withKubectl(ctx context.Context, t *trial) error {
	const file = "objects.json"
	return inTurn(
		t.createNamespaces, t.write(Files{file: asList(t.objects()), "first.json": asList(t.objects()[:4])}), t.warmKubectl("first.json"),
		t.measure(apply, t.kubectlApply(file)), t.expect(t.Apps),
		t.measure(replan, t.command(toolchain.Kubectl, "diff", "--server-side", "--filename="+file)),
		t.kubectlDelete(file),
	)(ctx)
}

func withKubectlOnKRO(ctx context.Context, t *trial) error {
	return inTurn(
		t.createNamespaces, t.write(t.graph()), t.warmKubectl("rgd.json"),
		t.measure(apply, inTurn(
			t.kubectlApply("rgd.json"),
			t.command(toolchain.Kubectl, "wait", "--for=condition=Ready", "--timeout=5m", "--filename=rgd.json"),
			t.kubectlApply("instances.json"), t.watchUntilReady,
		)),
		t.expect(t.Apps), t.kubectlDelete("instances.json"),
	)(ctx)
}

// watchUntilReady awaits KRO's instances on one watch. kubectl wait would take
// them one by one, under a rate limit that has nothing to do with KRO.
func (t *trial) watchUntilReady(ctx context.Context) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	lines := &readyLines{want: t.Apps, ready: map[string]bool{}, done: stop}
	err := t.execute(watching, lines, toolchain.Kubectl, "get", t.Kind+"."+group, "--all-namespaces", "--watch",
		`--output=jsonpath={.metadata.name} {.status.conditions[?(@.type=="Ready")].status}{"\n"}`)
	if len(lines.ready) < t.Apps {
		return errors.Join(fmt.Errorf("%d of %d instances became ready", len(lines.ready), t.Apps), err)
	}
	return nil
}

// readyLines takes lines of a name and a status, and calls done once enough names were True.
type readyLines struct {
	want    int
	ready   map[string]bool
	done    func()
	partial string
}

func (r *readyLines) Write(data []byte) (int, error) {
	lines := strings.Split(r.partial+string(data), "\n")
	r.partial = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		if name, isReady := strings.CutSuffix(line, " True"); isReady {
			r.ready[name] = true
		}
	}
	if len(r.ready) == r.want {
		r.done()
	}
	return len(data), nil
}
