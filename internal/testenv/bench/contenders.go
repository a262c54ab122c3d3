package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// contender is one way to deploy the workload.
type contender struct {
	part, name string
	// scale multiplies the workload's size.
	scale int
	// slow contenders run in the first round only.
	slow    bool
	compete func(context.Context, *trial) error
}

var (
	kubectl       = &contender{"direct", "kubectl", 1, false, withKubectl}
	instances     = &contender{"direct", "typekro", 1, false, withTofu(ours, directInstances)}
	floor         = &contender{"direct", "OpenTofu alone", 1, false, withTofu(nil, Workload.floor)}
	manifests     = &contender{"manifest", "kubernetes_manifest", 1, true, withTofu(theirs, Workload.manifests)}
	manyInstances = &contender{"instances", "typekro, an instance for each app", 10, true, withTofu(ours, directInstances)}
	manyFloor     = &contender{"instances", "OpenTofu alone", 10, true, withTofu(nil, Workload.floor)}
	oneInstance   = &contender{"objects", "typekro, one instance", 10, true, withTofu(ours, Workload.oneInstance)}
	kubectlOnKRO  = &contender{"kro", "kubectl and KRO", 1, true, withKubectlOnKRO}
	onKRO         = &contender{"kro", "typekro on kro", 1, true, withTofu(ours, kroInstances)}
	bundle        = &contender{"bundle", "typekro, a large bundle", 1, true, withBundle}

	contenders = []*contender{kubectl, instances, floor, kubectlOnKRO, onKRO, manifests, manyInstances, manyFloor, oneInstance, bundle}
)

func directInstances(w Workload) Files { return w.Instances(policy.Direct) }
func kroInstances(w Workload) Files    { return w.Instances(policy.KRO) }

// plugin is a provider for OpenTofu.
type plugin struct {
	tool         toolchain.Tool
	name, source string
}

var (
	ours   = &plugin{toolchain.Provider, "typekro", tfcli.Source}
	theirs = &plugin{toolchain.KubernetesProvider, "kubernetes", "hashicorp/kubernetes"}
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
		tofu := func(args ...string) action { return t.command(toolchain.Tofu, args...) }
		return inTurn(
			t.write(module(t.Workload)), tofu("init"),
			t.measure(apply, tofu("apply", "-auto-approve")), t.expect(apps),
			t.measure(replan, tofu("plan", "-detailed-exitcode")),
			t.measure(destroy, tofu("destroy", "-auto-approve")), t.expect(0),
		)(ctx)
	}
}

// warmKubectl fills kubectl's caches of discovery and schemas, as daily use does.
func (t *trial) warmKubectl(file string) action {
	return t.command(toolchain.Kubectl, "apply", "--server-side", "--dry-run=server", "--filename="+file)
}

func (t *trial) kubectlApply(file string) action {
	return t.command(toolchain.Kubectl, "apply", "--server-side", "--filename="+file)
}

func (t *trial) kubectlDelete(file string) action {
	return inTurn(t.command(toolchain.Kubectl, "delete", "--wait=false", "--filename="+file), t.expect(0))
}

func withKubectl(ctx context.Context, t *trial) error {
	const file = "objects.json"
	return inTurn(
		t.write(Files{file: asList(t.objects())}), t.warmKubectl(file),
		t.measure(apply, t.kubectlApply(file)), t.expect(t.Apps),
		t.measure(replan, t.command(toolchain.Kubectl, "diff", "--server-side", "--filename="+file)),
		t.kubectlDelete(file),
	)(ctx)
}

func withKubectlOnKRO(ctx context.Context, t *trial) error {
	return inTurn(
		t.write(t.graph()), t.warmKubectl("rgd.json"),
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
	err := t.execute(watching, lines, toolchain.Kubectl, "get", t.Kind+"."+group, "--namespace="+t.Namespace, "--watch",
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
