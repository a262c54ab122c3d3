package write

import (
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// SecretsSeparator divides Request.Content into the digest of a Job's plain fields, and that of the origins of its sensitive ones.
const SecretsSeparator = "+"

// hasNewContent compares a Job's content with that of its last run. A sensitive field may have
// another origin and the same value, so a new origin counts only if the fields may differ.
func hasNewContent(last artifact.JobRun, content string, fieldsMayDiffer bool) bool {
	if fieldsMayDiffer {
		return content != last.Content
	}
	plain, _, _ := strings.Cut(content, SecretsSeparator)
	plainBefore, _, _ := strings.Cut(last.Content, SecretsSeparator)
	return plain != plainBefore
}

// hasRun reports whether a Job that is gone, or going, has succeeded with the content that is now asked for.
func hasRun(entry artifact.Entry, content string, live cluster.Object) bool {
	return content != "" && !hasNewContent(entry.Written.Run, content, true) && entry.HasFinishedAndGone(live)
}

// runsAgain reports whether a Job's content has changed. A field that someone
// else has edited is no reason, unless the last content is not known.
func runsAgain(last artifact.Written, content string, live cluster.Object, changes []expr.Path) bool {
	if last.Run.Content == "" || last.UID != cluster.UID(live) {
		return content != "" && len(changes) > 0
	}
	return content != "" && hasNewContent(last.Run, content, len(changes) > 0)
}

// runOf describes the run of a Job that has just been written. Its success is known only if it was before.
func runOf(last artifact.Written, content string, job cluster.Object) artifact.JobRun {
	if last.UID == cluster.UID(job) && last.Run.Content == content {
		return last.Run
	}
	return artifact.JobRun{Content: content}
}
