package write

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// hasRun reports whether a Job that is gone, or going, has succeeded with the content that is now asked for.
func (w *writer) hasRun(live cluster.Object) bool {
	return w.Content != "" && w.Entry.Written.Run.Content == w.Content && w.Entry.HasFinishedAndGone(live)
}

// runsAgain reports whether a Job's content has changed. A field that someone
// else has edited is no reason, unless the last content is not known.
func (w *writer) runsAgain(live cluster.Object, changes []expr.Path) bool {
	last := w.Entry.Written
	if last.Run.Content == "" || last.UID != cluster.UID(live) {
		return w.Content != "" && len(changes) > 0
	}
	return w.Content != "" && w.Content != last.Run.Content
}

// runOf describes the run of a Job that has just been written. Its success is known only if it was before.
func (w *writer) runOf(job cluster.Object) artifact.JobRun {
	if last := w.Entry.Written; last.UID == cluster.UID(job) && last.Run.Content == w.Content {
		return last.Run
	}
	return artifact.JobRun{Content: w.Content}
}
