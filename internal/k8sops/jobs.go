package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/secrets"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// contentToRun gives the digest by which a Job with rerun is told from its last run. Of a sensitive field it
// covers the origin, and not the value. It is empty for any other object, and for one that a dry run cannot complete.
func contentToRun(graph *walk.Graph, n *walk.Node, desired cluster.Object) (string, error) {
	if n.Rerun == "" {
		return "", nil
	}
	content := expr.RemoveAll(desired, slices.Concat(n.IgnoreFields, n.SensitivePaths))
	var origins []*expr.Value
	for path, leaf := range n.Desired.Leaves() {
		if slices.ContainsFunc(n.SensitivePaths, path.Overlaps) && !slices.ContainsFunc(n.IgnoreFields, path.Overlaps) {
			origins = append(origins, originsOf(graph, n, leaf)...)
		}
	}
	if !expr.IsConcrete(content) || expr.List(origins...).HasUnknown() {
		return "", nil
	}
	digest, err := canon.Digest("job-content", content)
	if err != nil || len(origins) == 0 {
		return digest, err
	}
	ofSecrets, err := canon.Digest("job-secrets", origins)
	return digest + write.SecretsSeparator + ofSecrets, err
}

// originsOf gives the origin of one of a node's values, and of the fields of other templates that it reads.
func originsOf(graph *walk.Graph, n *walk.Node, value *expr.Value) []*expr.Value {
	var origins []*expr.Value
	// No digest may cover inline Secret data, so of a value that may have some only the inputs count.
	onlyInputs := kinds.IsSecret(n.Identity.GroupKind()) && !n.Chart.Is(policy.ChartSecrets) && secrets.HasInline(graph.Plan)
	if !onlyInputs {
		origins = evaluate.Origin(graph.Plan.Bindings, evaluate.WithIterators(n.Resource, value), graph.Resource)
	}
	for _, reference := range value.References() {
		switch producer := graph.Node(reference.Root); {
		case onlyInputs && producer == nil && reference.Root == expr.InputsRoot:
			origins = append(origins, evaluate.SecretVersions(graph.Plan.Bindings.Secrets, reference.Path)...)
		case producer == nil || !producer.Writes():
		case producer.Chart.Is(policy.ChartSecrets):
			origins = append(origins, originsOf(graph, producer, producer.Desired)...) // any of its inputs may go into any field
		default:
			for _, leaf := range producer.TemplateAt(reference) {
				origins = append(origins, originsOf(graph, producer, leaf)...)
			}
		}
	}
	return origins
}

// followJobsToTheirEnd makes the waits for a node's Jobs see how each ended, even if its TTL deletes it at once.
func followJobsToTheirEnd(client *cluster.Client, n *walk.Node, desired []cluster.Object) {
	if !slices.ContainsFunc(desired, kinds.IsJobWithTTL) {
		return
	}
	n.Follow = func(ctx context.Context, ref artifact.Ref, check func(cluster.Object) (bool, error)) error {
		objects := n.Objects()
		i := slices.IndexFunc(objects, func(object cluster.Object) bool { return artifact.RefOf(object).Key() == ref.Key() })
		// Another wait may have stored a later state than this one's caller has seen.
		if done, err := check(kinds.JobAsItEnded(objects[i])); done || err != nil {
			return err
		}
		return client.Trace(ctx, objects[i], func(job cluster.Object) (bool, error) { return check(kinds.JobAsItEnded(job)) })
	}
}

// recordSuccesses notes those Jobs of a node with rerun that have succeeded.
func recordSuccesses(tracker *inventory.Tracker, n *walk.Node) {
	if n.Rerun == "" {
		return
	}
	for _, job := range n.Objects() {
		if status, _ := job["status"].(map[string]any); kinds.HasJobSucceeded(job) {
			tracker.RecordSuccess(artifact.RefOf(job), status)
		}
	}
}
