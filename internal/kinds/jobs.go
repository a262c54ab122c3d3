package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// JobTTL is the field that has a Job deleted after it has finished.
var JobTTL = expr.Keys("spec", "ttlSecondsAfterFinished")

// IsJobWithTTL reports whether an object is a Job that is deleted after it has finished.
func IsJobWithTTL(object map[string]any) bool {
	ttl, _ := JobTTL.Get(object)
	return ttl != nil && (&unstructured.Unstructured{Object: object}).GroupVersionKind().GroupKind() == Job
}

// HasJobSucceeded reports whether a Job is complete.
func HasJobSucceeded(job map[string]any) bool { return hasTrueCondition(job, "Complete") }

// JobAsItEnded returns a finished Job without its deletionTimestamp, which its TTL may have set. It returns any
// other Job unchanged.
func JobAsItEnded(job map[string]any) map[string]any {
	if HasJobSucceeded(job) || hasTrueCondition(job, "Failed") {
		job, _ = expr.Keys("metadata", "deletionTimestamp").Remove(job).(map[string]any)
	}
	return job
}

func hasTrueCondition(object map[string]any, conditionType string) bool {
	found, _ := expr.Keys("status", "conditions").Get(object)
	conditions, _ := found.([]any)
	return slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == conditionType && condition["status"] == "True"
	})
}
