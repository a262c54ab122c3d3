package release

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/secrets"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/symptoms"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// The delete policies, in Helm's words.
const (
	beforeCreation = "before-hook-creation"
	onSuccess      = "hook-succeeded"
	onFailure      = "hook-failed"
)

// Hook is a hook with its object.
type Hook struct {
	Node string `json:"node"`
	policy.HelmHook
	Object cluster.Object `json:"object"`
	// Sensitive lists the fields of Object that hold secrets.
	Sensitive []expr.Path `json:"sensitive,omitempty"`
}

func (h Hook) ref() artifact.Ref { return artifact.RefOf(h.Object) }

// deletes reports whether a delete policy applies. Unlike Helm, it never recreates
// a volume or a Namespace, which would lose their contents at each upgrade.
func (h Hook) deletes(when string) bool {
	kind := h.ref().GroupKind()
	if when == beforeCreation {
		return !kinds.IsNeverRecreated(kind) && (len(h.DeletePolicies) == 0 || slices.Contains(h.DeletePolicies, when))
	}
	return !kinds.IsCRD(kind) && slices.Contains(h.DeletePolicies, when)
}

// runsToCompletion reports whether Helm waits for an object.
func runsToCompletion(ref artifact.Ref) bool {
	return ref.GroupKind() == kinds.Job || ref.GroupKind() == kinds.Pod
}

// For gives the hooks of an event, in order.
func For(event policy.HookEvent, hooks []Hook) []Hook {
	hooks = slices.DeleteFunc(slices.Clone(hooks), func(hook Hook) bool { return !slices.Contains(hook.Events, event) })
	slices.SortStableFunc(hooks, func(a, b Hook) int { return a.Position - b.Position })
	return hooks
}

// Runner runs the hooks of one instance.
type Runner struct {
	Client   *cluster.Client
	Reporter *report.Reporter
	Owner    artifact.Owner
	// Before is called ahead of each hook, write and delete, and stops it by failing.
	Before func(context.Context) error
	// Explain bounds the reads that say why a hook has failed. They may follow the end of the run's time.
	Explain time.Duration
}

// Run runs the hooks of an event, one at a time.
func (r Runner) Run(ctx context.Context, event policy.HookEvent, hooks []Hook) error {
	ctx = cluster.Because(ctx, "it is a "+event.String()+" hook")
	var succeeded []Hook
	var failure error
	for _, hook := range For(event, hooks) {
		failure = r.run(ctx, event, hook)
		if failure != nil {
			break
		}
		succeeded = append(succeeded, hook)
	}
	// A later hook may need an earlier one, such as its ServiceAccount, so they go only now.
	for _, hook := range slices.Backward(succeeded) {
		if hook.deletes(onSuccess) && ctx.Err() == nil {
			failure = errors.Join(failure, r.deleteOwn(ctx, hook.ref()))
		}
	}
	return failure
}

func (r Runner) run(ctx context.Context, event policy.HookEvent, hook Hook) error {
	err := r.Before(ctx)
	if err != nil {
		return err
	}
	secrets.Declare(&artifact.Resource{Intent: policy.Intent{SensitivePaths: hook.Sensitive}}, hook.Object, r.Reporter) // The reporter learns of them.
	r.Reporter.Emit(report.Event{Node: hook.Node, Ref: hook.ref(), Action: report.Running})
	err = r.create(ctx, hook)
	if err == nil && runsToCompletion(hook.ref()) {
		err = r.await(ctx, hook)
	}
	switch {
	case err == nil:
		r.Reporter.Emit(report.Event{Node: hook.Node, Ref: hook.ref(), Action: report.Ran})
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err() // The user has interrupted the run, or another node has failed.
	case ctx.Err() != nil:
		return diag.Errorf(diag.HookFailed, "the time ran out before the %s hook %s had finished: %s", event, hook.ref(), err).On(hook.Node, "").
			Fix("Look at its events and logs, and try again with more time: all hooks of this event then run again.")
	}
	return diag.Errorf(diag.HookFailed, "the %s hook %s failed: %s", event, hook.ref(), err).On(hook.Node, "").
		Fix("Look at its events and logs, and try again: all hooks of this event then run again.")
}

// await waits for a Job or a Pod. Its error has the state of the Pods, which a delete policy may remove next.
func (r Runner) await(ctx context.Context, hook Hook) error {
	var last cluster.Object
	err := r.Client.Await(ctx, hook.ref(), func(object cluster.Object) (bool, error) {
		last = object
		return hasCompleted(object)
	})
	if err == nil {
		return r.restoreTTL(ctx, hook)
	}
	if last == nil || errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	explaining, cancel := cluster.Afterwards(ctx, r.Explain)
	defer cancel()
	err = errors.New(strings.Join(append([]string{err.Error()}, symptoms.Of(explaining, r.Client, last)...), "\n  "))
	switch {
	case ctx.Err() != nil:
		return err
	case hook.deletes(onFailure):
		return errors.Join(err, r.deleteOwn(ctx, hook.ref()))
	}
	return errors.Join(err, r.restoreTTL(ctx, hook))
}

func (r Runner) create(ctx context.Context, hook Hook) error {
	if err := r.makeRoom(ctx, hook); err != nil {
		return err
	}
	object := expr.Keys("metadata", "annotations", instanceAnnotation).Set(hook.Object, r.Owner.ID())
	if runsToCompletion(hook.ref()) {
		object, _ = kinds.JobTTL.Remove(object).(cluster.Object)
	}
	return retry.While(ctx, retry.Forever, walk.IsPassing, func() error {
		if err := r.Before(ctx); err != nil {
			return err
		}
		_, err := r.Client.Apply(ctx, object, cluster.WriteOptions{Force: true})
		return err
	})
}

// restoreTTL sets a Job's TTL only once that has finished, or it could be gone before its result and its Pods are seen.
func (r Runner) restoreTTL(ctx context.Context, hook Hook) error {
	seconds, isSet := kinds.JobTTL.Get(hook.Object)
	if !isSet {
		return nil
	}
	if err := r.Before(ctx); err != nil {
		return err
	}
	patch, _ := json.Marshal(kinds.JobTTL.Set(nil, seconds)) // It holds only JSON.
	_, err := r.Client.Patch(ctx, hook.ref(), types.MergePatchType, patch, cluster.WriteOptions{})
	return err
}

// hasCompleted judges a Job or a Pod.
func hasCompleted(object cluster.Object) (bool, error) {
	if object == nil {
		return false, errors.New("it was deleted before it was seen to finish")
	}
	if artifact.RefOf(object).GroupKind() == kinds.Pod {
		phase := cluster.Text(object, "status", "phase")
		if phase == "Failed" {
			return false, errors.New("the Pod has failed")
		}
		return phase == "Succeeded", nil
	}
	if verdict := readiness.Check(readiness.Default(kinds.Job), object); verdict.State == readiness.Failed {
		return false, errors.New(verdict.Reason)
	}
	return kinds.HasJobSucceeded(object), nil
}

// supplantedBy names the ordinary objects that are pruned before some hooks run, as they would be in their way.
func supplantedBy(hooks []Hook) []artifact.Ref {
	var refs []artifact.Ref
	for _, hook := range hooks {
		if kinds.IsDisposableHook(hook.ref().GroupKind()) {
			refs = append(refs, hook.ref())
		}
	}
	return refs
}
