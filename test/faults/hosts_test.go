package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// host runs operations, and keeps their state.
type host interface {
	start(operation) run
	// checkState checks the state after an operation that was green.
	checkState(operation) error
}

// run is an operation under way. Any goroutine may kill or interrupt it.
type run struct {
	kill, interrupt func()
	wait            func() (output string, green bool)
}

// timeLimit is for a run that is stuck although nothing is wrong any more.
const timeLimit = 3 * time.Minute

// executorHost calls the executor as the provider does, at a small part of the cost.
type executorHost struct {
	*fixture
	kind       policy.Host
	connection *rest.Config
	state      hostState
	// updates makes an update of each apply, also of one with the create's plan.
	updates bool
}

// hostState stands for Terraform's state. The standalone CLI does not use it.
type hostState struct {
	// Result is that of the last run that was not killed and left something.
	k8sops.Result
	// objects holds what the runs have written, by node.
	objects map[string]artifact.Ref
}

func newExecutorHost(s *fixture) host {
	return &executorHost{fixture: s, kind: policy.Terraform, connection: s.proxy.Config()}
}

// newStandaloneHost calls the executor as the CLI does with --force.
func newStandaloneHost(s *fixture) host {
	return &executorHost{fixture: s, kind: policy.Standalone, connection: s.proxy.Config()}
}

func (h *executorHost) start(op operation) run {
	ctx, cancel := context.WithTimeout(h.t.Context(), timeLimit)
	var killed atomic.Bool
	kill := func() {
		killed.Store(true)
		cancel()
	}
	return run{kill: kill, interrupt: cancel, wait: func() (string, bool) {
		defer cancel()
		client := cluster.ForConfig(h.connection)
		defer client.Close()
		timing := cluster.DefaultTiming()
		timing.MaxOutage = time.Second // a lasting fault would otherwise be retried until the time limit
		client.SetTiming(timing)
		result, problems := h.call(ctx, k8sops.New(client), op)
		if killed.Load() {
			return "", false
		}
		if result.Token != "" {
			h.save(op, result, !problems.HasErrors())
		}
		return fmt.Sprint(problems), !problems.HasErrors()
	}}
}

// save updates the state as the provider does: a failed run adds what it has done to what was there.
func (h *executorHost) save(op operation, result k8sops.Result, green bool) {
	objects := map[string]artifact.Ref{}
	if !green {
		maps.Copy(objects, h.state.objects)
	}
	for node, ref := range h.declared(op) {
		if green || slices.Contains(result.Done, node) {
			objects[node] = ref
		}
	}
	h.state = hostState{result, objects}
}

func (h *executorHost) call(ctx context.Context, executor *k8sops.Executor, op operation) (k8sops.Result, diag.List) {
	caller := k8sops.Caller{Host: h.kind, Override: h.kind == policy.Standalone}
	if (op != create || h.updates) && h.kind == policy.Terraform {
		caller.Token, caller.Known = h.state.Token, slices.Collect(maps.Values(h.state.objects))
	}
	if definition := h.definitions[op]; definition != nil {
		if _, problems := executor.Apply(ctx, definition, k8sops.ApplyOptions{Caller: caller, Wait: true}); problems.HasErrors() {
			return k8sops.Result{}, problems
		}
	}
	if op != destroy {
		return executor.Apply(ctx, h.plans[op], k8sops.ApplyOptions{Caller: caller, Secrets: h.nextSecrets(op), Wait: true})
	}
	if caller.Token == "" && h.kind == policy.Terraform {
		return k8sops.Result{}, nil // Terraform has no state, and so nothing to destroy.
	}
	_, problems := executor.Delete(ctx, h.owner(), k8sops.DeleteOptions{Caller: caller})
	return k8sops.Result{}, problems
}

func (h *executorHost) checkState(op operation) error {
	if op == destroy {
		return nil
	}
	return h.compareState(op, h.state.Token, h.state.Phase, h.state.Status["mode"])
}

func (s *fixture) compareState(op operation, token, phase, mode any) error {
	if token != s.inventory().Token || fmt.Sprint(phase) != string(artifact.PhaseReady) || !s.owner().IsDefinition() && mode != string(op) {
		return fmt.Errorf("the state has token %v, phase %v and mode %v, and the cluster has token %s", token, phase, mode, s.inventory().Token)
	}
	return nil
}

const tofuConfig = `
variable "secrets" {
  type      = map(string)
  ephemeral = true
}
locals { instance = yamldecode(file("instance.yaml")) }

resource "typekro_instance" "shop" {
  composition     = jsondecode(file("composition.json"))
  name            = local.instance.name
  namespace       = local.instance.namespace
  spec            = local.instance.spec
  secret_versions = local.instance.secret_versions
  secrets_wo      = var.secrets
}`

// tofuHost is the real CLI. Its runs refresh and plan first, so those requests meet faults too.
type tofuHost struct {
	*fixture
	w *tfcli.Workspace
}

func newTofuHost(s *fixture) host {
	h := tofuHost{s, tfcli.New(s.t, tfcli.Tofu)}
	h.w.Connect(s.proxy.Config())
	h.w.Config(tofuConfig)
	h.w.Write("composition.json", h.encode(sketch.Arguments(s.t, s.composition).JSON()))
	return h
}

func (h tofuHost) encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		h.t.Fatal(err)
	}
	return string(text)
}

func (h tofuHost) start(op operation) run {
	h.w.Var("secrets", h.encode(h.nextSecrets(op)))
	if op != destroy {
		h.w.Write("instance.yaml", fmt.Sprintf(instanceArguments, h.Namespace, op))
	}
	running := h.w.StartApply(fmt.Sprint("-destroy=", op == destroy))
	// The CLI meets only faults that end a run by themselves, so it is never interrupted.
	return run{kill: running.Kill, interrupt: func() {}, wait: func() (string, bool) {
		result := running.Wait()
		return result.Stdout + result.Stderr, result.Code == 0
	}}
}

func (h tofuHost) checkState(op operation) error {
	resources := h.w.Resources()
	if op == destroy && len(resources) == 0 {
		return nil
	}
	shop := resources["typekro_instance.shop"]
	record, _ := shop.Attributes["record"].(map[string]any)
	status, _ := shop.Attributes["status"].(map[string]any)
	if op == destroy || len(resources) != 1 || shop.Status != "" || record["resumable"] == true {
		return fmt.Errorf("the state is %v", resources)
	}
	return h.compareState(op, record["token"], shop.Attributes["phase"], status["mode"])
}
