package prune

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// waiting is a wait for other objects than the task's own, which was cut short.
type waiting struct {
	objects []cluster.Object
	cause   error
}

func (w *waiting) Error() string { return w.cause.Error() }
func (w *waiting) Unwrap() error { return w.cause }

func resultOf(request Request, tasks []*task) artifact.DeletionResult {
	result := artifact.DeletionResult{
		Version: artifact.DeletionVersion, Status: artifact.DeletionComplete, Owner: request.Owner, Target: request.Target,
		Deleted: []artifact.Ref{}, Retained: []artifact.Retention{}, Remaining: []artifact.Remnant{}, Blockers: []artifact.Blocker{},
	}
	for _, t := range tasks {
		switch {
		case t.staying:
			result.Blockers = append(result.Blockers, t.blocker(artifact.Remnant{Ref: t.Ref}, nil))
		case t.gone, t.neverThere():
			result.Deleted = append(result.Deleted, t.Ref)
		case t.kept != nil:
			result.Retained = append(result.Retained, artifact.Retention{Resource: t.Ref, Node: t.Node, Policy: t.kept.policy, Reason: t.kept.reason})
		default:
			own := remnantOf(t.live)
			own.Ref, own.Node = t.Ref, t.Node
			others := t.awaited()
			result.Remaining = append(append(result.Remaining, own), others...)
			if t.failure != nil {
				result.Blockers = append(result.Blockers, t.blocker(own, others))
			}
		}
	}
	if len(result.Remaining)+len(result.Blockers) > 0 {
		result.Status = artifact.DeletionProgressing
	}
	if slices.ContainsFunc(result.Blockers, needsAction) {
		result.Status = artifact.DeletionBlocked
	}
	return result
}

// neverThere reports whether a task that did not get its turn had nothing to do.
// A child that we may not read is not known to be gone until its instance is.
func (t *task) neverThere() bool {
	return !t.settled() && t.failure == nil && t.live == nil && t.Role != artifact.RoleGraphChild && t.Role != artifact.RoleSingletonOwner
}

func needsAction(blocker artifact.Blocker) bool {
	return blocker.Code != diag.ResourceRemains && blocker.Code != diag.FinalizersRemain
}

// awaited gives the other objects that the task was waiting for when it ended.
func (t *task) awaited() []artifact.Remnant {
	var objects []cluster.Object
	if wait, ok := errors.AsType[*waiting](t.failure); ok {
		objects = wait.objects
	} else if t.descendants != nil && cluster.IsTerminating(t.live) {
		objects = t.descendants.members
	}
	var remnants []artifact.Remnant
	for _, object := range objects {
		remnants = append(remnants, remnantOf(object))
	}
	return remnants
}

func remnantOf(object cluster.Object) artifact.Remnant {
	meta := cluster.Meta(object)
	remnant := artifact.Remnant{Ref: artifact.RefOf(object), UID: cluster.UID(object), Finalizers: meta.GetFinalizers()}
	if since := meta.GetDeletionTimestamp(); since != nil {
		remnant.DeletionTimestamp = since.UTC().Format(time.RFC3339)
		if remnant.GroupKind() == kinds.Namespace {
			inSpec, _, _ := unstructured.NestedStringSlice(object, "spec", "finalizers")
			remnant.Finalizers = append(remnant.Finalizers, inSpec...)
		}
	}
	for _, owner := range meta.GetOwnerReferences() {
		remnant.Owners = append(remnant.Owners, artifact.RemnantOwner{
			APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: string(owner.UID),
			Controller: owner.Controller != nil && *owner.Controller,
		})
	}
	return remnant
}

const tryAgain = "Run the deletion again, with a longer timeout if need be. It goes on from where it stopped."

func (t *task) blocker(own artifact.Remnant, others []artifact.Remnant) artifact.Blocker {
	blocker := artifact.Blocker{Resource: t.Ref, Node: t.Node}
	failure, refused := errors.AsType[*cluster.Error](t.failure)
	if problem, ok := errors.AsType[diag.Diagnostic](t.failure); ok {
		blocker.Code, blocker.Message, blocker.RetryGuidance = problem.Code, problem.Message, problem.Remedy
		return blocker
	}
	if !cluster.IsInterruption(t.failure) || (refused && failure.Reason != cluster.Interrupted) {
		blocker.Code, blocker.Message = diag.CleanupError, fmt.Sprintf("failed to delete %s: %s", t.Ref, t.failure)
		blocker.Retryable, blocker.RetryGuidance = cluster.IsTransient(t.failure), "Remove the cause, then try again."
		if refused {
			blocker.RetryGuidance = cmp.Or(failure.Remedy(), blocker.RetryGuidance)
		}
		return blocker
	}

	blocker.Code, blocker.Message, blocker.Retryable, blocker.RetryGuidance = diag.ResourceRemains, t.progress(own, others), true, tryAgain
	if finalizers := holdingFinalizers(append(others, own)); len(finalizers) > 0 {
		blocker.Code, blocker.RetryGuidance = diag.FinalizersRemain, finalizerAdvice(finalizers)
	}
	return blocker
}

// progress says where a task stood when the time ran out.
func (t *task) progress(own artifact.Remnant, others []artifact.Remnant) string {
	message := own.String() + " is not deleted yet"
	switch {
	case t.staying:
		message = own.String() + " is not freed yet from owners that are to be deleted"
	case own.DeletionTimestamp != "":
		message = own.String() + " is still being deleted"
	case t.live == nil && len(others) > 0:
		message = own.String() + " is gone, but its descendants are not"
	}
	if len(others) > 0 {
		message += "; waiting for " + artifact.Enumerate(others)
	}
	if t.GroupKind() == kinds.Namespace {
		for _, condition := range trueConditions(t.live) {
			message += "; " + cluster.Text(condition, "message")
		}
	}
	return message
}

func holdingFinalizers(remnants []artifact.Remnant) []string {
	var finalizers []string
	for _, remnant := range remnants {
		if remnant.DeletionTimestamp != "" {
			finalizers = append(finalizers, remnant.Finalizers...)
		}
	}
	slices.Sort(finalizers)
	return slices.Compact(finalizers)
}

func finalizerAdvice(finalizers []string) string {
	advice := fmt.Sprintf("Check the controllers that serve these finalizers: %s. typekro never removes a finalizer, as that would skip its clean-up. ",
		strings.Join(finalizers, ", "))
	if slices.Contains(finalizers, kroFinalizer) {
		advice += "KRO removes its own once the children are gone, if it is running and the ResourceGraphDefinition is there. "
	}
	return advice + tryAgain
}
