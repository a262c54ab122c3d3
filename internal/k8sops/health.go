package k8sops

import (
	"context"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/status"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// recordReadiness gives an inventory what it needs to judge the plan's objects later.
func recordReadiness(header *artifact.Inventory, plan *artifact.Plan) {
	header.Readiness = map[string]policy.Readiness{}
	for _, resource := range plan.Resources {
		header.Sensitive = header.Sensitive || len(resource.SensitivePaths) > 0
		tests := resource.Readiness
		isDefault := tests.Strategy == readiness.Default(resource.Identity.GroupKind()) && !tests.HasConditions()
		if !isDefault && (resource.Role == artifact.RoleApplication || resource.Role == artifact.RoleGraphChild || resource.Role == artifact.RoleHoistedNamespace) {
			header.Readiness[resource.ID] = tests
		}
	}
}

// healthOf judges each object of an inventory as an apply would. A verdict is
// empty if its object cannot be read: health is no reason to fail a read.
func (e *Executor) healthOf(ctx context.Context, stored artifact.Inventory, get status.Getter) (readiness.State, []readiness.Result) {
	if stored.Owner.IsDefinition() {
		return "", make([]readiness.Result, len(stored.Entries))
	}
	verdicts, _ := parallel.Map(stored.Entries, func(entry artifact.Entry) (readiness.Result, error) {
		if entry.IsSingleton() {
			return e.judgeSingleton(ctx, entry), nil
		}
		return judgeEntry(ctx, stored, entry, get), nil
	})
	return worstOf(verdicts).State, verdicts
}

func worstOf(verdicts []readiness.Result) readiness.Result {
	for _, state := range []readiness.State{readiness.Failed, readiness.Pending, ""} {
		if i := slices.IndexFunc(verdicts, func(verdict readiness.Result) bool { return verdict.State == state }); i >= 0 {
			return verdicts[i]
		}
	}
	return readiness.Result{State: readiness.Ready}
}

var missing = readiness.Result{State: readiness.Pending, Reason: "it does not exist"}

func (e *Executor) judgeSingleton(ctx context.Context, entry artifact.Entry) readiness.Result {
	stored, err := e.store.Read(ctx, entry.AsOwner())
	switch {
	case err != nil:
		return readiness.Result{}
	case stored == nil:
		return missing
	}
	_, verdicts := e.healthOf(ctx, stored.Inventory, e.statuses().Getter(stored.Entries, nil))
	return worstOf(verdicts)
}

func judgeEntry(ctx context.Context, stored artifact.Inventory, entry artifact.Entry, get status.Getter) readiness.Result {
	tests, stated := stored.Readiness[entry.Node]
	switch {
	case entry.Role == artifact.RoleInstance:
		tests.Strategy = readiness.KROInstance
	case !stated:
		tests.Strategy = readiness.Default(entry.GroupKind())
	}
	if entry.WrittenByKRO() && tests.Strategy == readiness.Exists && !tests.HasConditions() {
		return readiness.Result{State: readiness.Ready} // The instance's own conditions say whether it exists.
	}
	object, err := get(ctx, entry.Ref)
	switch {
	case err != nil:
		return readiness.Result{}
	case object == nil:
		return missing
	case entry.Written.Run.Succeeded() && cluster.UID(object) == entry.Written.UID:
		return readiness.Result{State: readiness.Ready}
	}
	verdict, err := readiness.Judge{Node: entry.Node, Readiness: tests}.Ready(artifact.WithoutOurKeys(object))
	if err != nil {
		verdict = readiness.Result{State: readiness.Failed, Reason: "its ready_when or failed_when cannot be evaluated"}
	}
	// A controller's message may quote a value that was computed from a secret, which only an apply could mask.
	if stored.Sensitive || !stored.RecordsReadiness() {
		verdict.Reason, _, _ = strings.Cut(verdict.Reason, ": ")
	}
	return verdict
}

// addHealth gives a state, and each of its objects, their present health.
func (e *Executor) addHealth(ctx context.Context, state *State, stored artifact.Inventory, get status.Getter) {
	health, verdicts := e.healthOf(ctx, stored, get)
	state.Health, state.KnowsReadiness = health, stored.RecordsReadiness()
	for i, verdict := range verdicts {
		state.Objects[i].Health = verdict.State
		if verdict.State != readiness.Ready {
			state.Objects[i].Reason, state.Objects[i].Missing = verdict.Reason, verdict == missing
		}
	}
}
