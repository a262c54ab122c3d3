package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// PodTemplatePaths returns where a workload keeps the spec and the metadata of
// its Pods. The last result is false for a kind that has no Pods.
func PodTemplatePaths(gk schema.GroupKind) (podSpec, podMetadata expr.Path, ok bool) {
	var template expr.Path
	switch gk {
	case Pod:
	case schema.GroupKind{Kind: "PodTemplate"}:
		template = expr.Keys("template")
	case Deployment, StatefulSet, DaemonSet, ReplicaSet, Job, schema.GroupKind{Kind: "ReplicationController"}:
		template = expr.Keys("spec", "template")
	case CronJob:
		template = expr.Keys("spec", "jobTemplate", "spec", "template")
	default:
		return nil, nil, false
	}
	return template.Key("spec"), template.Key("metadata"), true
}
