package status

import (
	"context"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Missing is the verdict on an object that does not exist.
var Missing = readiness.Result{State: readiness.Pending, Reason: "it does not exist"}

// RecordReadiness gives an inventory what it needs to judge the plan's objects later.
func RecordReadiness(header *artifact.Inventory, plan *artifact.Plan) {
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

// Health judges each object of an inventory as an apply would. A verdict is
// empty if its object cannot be read: health is no reason to fail a read.
func (r Reader) Health(ctx context.Context, stored artifact.Inventory, get Getter) (readiness.State, []readiness.Result) {
	if stored.Owner.IsDefinition() {
		return "", make([]readiness.Result, len(stored.Entries))
	}
	verdicts, _ := parallel.Map(stored.Entries, func(entry artifact.Entry) (readiness.Result, error) {
		if entry.IsSingleton() {
			return r.judgeSingleton(ctx, entry), nil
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

func (r Reader) judgeSingleton(ctx context.Context, entry artifact.Entry) readiness.Result {
	stored, err := r.Store.Read(ctx, entry.AsOwner())
	switch {
	case err != nil:
		return readiness.Result{}
	case stored == nil:
		return Missing
	}
	_, verdicts := r.Health(ctx, stored.Inventory, r.Getter(stored.Entries, nil))
	return worstOf(verdicts)
}

func judgeEntry(ctx context.Context, stored artifact.Inventory, entry artifact.Entry, get Getter) readiness.Result {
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
		return Missing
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
