package changes

import (
	"reflect"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// ImagesKey holds, in the outline of a workload, the images that it runs.
const ImagesKey = "(images)"

var podTemplate = expr.Keys("spec", "template")

// hasPods reports whether replacing the object replaces Pods.
func hasPods(ref artifact.Ref) bool {
	_, _, has := kinds.PodTemplatePaths(ref.GroupKind())
	return has && ref.Kind != "PodTemplate" && ref.GroupKind() != kinds.CronJob
}

func (e edit) restartsPods() Likelihood {
	kind := e.ref.GroupKind()
	rollsOut := kind == kinds.Deployment || kind == kinds.StatefulSet || kind == kinds.DaemonSet
	switch {
	case !rollsOut && kind != kinds.Pod, e.isEmpty():
		return No
	case !e.isKnown():
		return Maybe
	case e.outlined && e.before[ImagesKey] != nil && e.after[ImagesKey] != nil && e.differsAt(expr.Keys(ImagesKey)):
		return Yes
	case e.outlined:
		return Maybe
	case kind == kinds.Pod:
		return e.changeAt(expr.Keys("spec", "containers").Each().Key("image"))
	case defersRollout(e.after):
		return No
	case defersRollout(e.before):
		// The rollout of earlier edits may have been waiting.
		return max(Maybe, e.changeAt(podTemplate))
	default:
		return e.changeAt(podTemplate)
	}
}

// defersRollout reports whether a workload's controller leaves running Pods alone when their template changes.
func defersRollout(workload map[string]any) bool {
	paused, _ := expr.Keys("spec", "paused").Get(workload)
	strategy, _ := expr.Keys("spec", "updateStrategy", "type").Get(workload)
	return paused == true || strategy == "OnDelete"
}

// changeAt says whether the stored value at a path changes. Another spelling of one quantity is no change.
func (e edit) changeAt(path expr.Path) Likelihood {
	if e.differsAt(path) {
		return Yes
	}
	likelihood := No
	for _, field := range e.fields {
		switch inside := len(field.Path) >= len(path); {
		case !field.Path.Overlaps(path):
		case inside && field.Change == Recomputed:
			return Yes
		case !inside || field.Change == MaybeRecomputed:
			likelihood = Maybe
		}
	}
	return likelihood
}

func (e edit) differsAt(path expr.Path) bool {
	if !slices.ContainsFunc(e.fields, func(field Field) bool { return field.Path.Overlaps(path) }) {
		return false
	}
	kind := e.ref.GroupVersionKind()
	return !reflect.DeepEqual(path.Find(kinds.CanonicalLive(kind, e.before)), path.Find(kinds.CanonicalLive(kind, e.after)))
}
