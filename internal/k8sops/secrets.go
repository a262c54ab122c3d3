package k8sops

import (
	"encoding/base64"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/redact"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// learnSecrets tells the redactor of the given values, and of the nodes that hold secrets.
func (r *run) learnSecrets() {
	for _, value := range r.Secrets {
		r.secrets.Source(value)
	}
	for _, n := range r.graph.order {
		if len(n.SensitivePaths) > 0 {
			r.secrets.Variable(n.ID)
		}
	}
}

// secretData decodes the data of a live Secret.
func secretData(secret cluster.Object) map[string]string {
	data, _ := secret["data"].(map[string]any)
	values := make(map[string]string, len(data))
	for key, value := range data {
		text, _ := value.(string)
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			values[key] = string(decoded)
		}
	}
	return values
}

// inlineSecretData gives the data of a Secret that is all in the plan itself, or nil.
func inlineSecretData(resource artifact.Resource) *expr.Value {
	data := expr.List(resource.Desired.Get("data"), resource.Desired.Get("stringData"))
	isInline := kinds.IsSecret(resource.Identity.GroupKind()) && data.Contains(func(*expr.Value) bool { return true }) &&
		!slices.ContainsFunc(data.Roots(), func(root string) bool { return root != expr.InstanceRoot })
	if !isInline {
		return nil
	}
	return data
}

// hasInlineSecret reports whether a plan's digests cover Secret data, and so are
// hashes of it that could be guessed.
func hasInlineSecret(plan *artifact.Plan) bool {
	return slices.ContainsFunc(plan.Resources, func(resource artifact.Resource) bool {
		inGraph := resource.Role == artifact.RoleGraph && resource.Operation == artifact.Write && len(resource.SensitivePaths) > 0
		return inGraph || inlineSecretData(resource) != nil
	})
}

// storableImmutableSpec leaves out the digests of the spec fields that are in a Secret.
func (r *run) storableImmutableSpec() map[string]string {
	storable := maps.Clone(r.plan.ImmutableSpec)
	if len(storable) == 0 || !hasInlineSecret(r.plan) {
		return storable
	}
	var inline redact.Redactor
	for _, resource := range r.plan.Resources {
		inline.Derived(inlineSecretData(resource).JSON())
	}
	for path, leaf := range r.plan.Bindings.Instance.Leaves() {
		if text, _ := leaf.Text(); !inline.Covers(text) {
			continue
		}
		for ; len(path) > 0; path = path[:len(path)-1] {
			if _, immutable := storable[path.String()]; immutable {
				delete(storable, path.String())
				r.add(diag.Warningf(diag.InlineSecret, "the field is in a Secret, so no digest of it is kept, and a change of it will not be refused").
					On("", path.String()).Fix("Use a sensitive input: its value stays as it is until its version changes."))
			}
		}
	}
	return storable
}

// inlineSecretPaths covers an instance's spec, if it may carry a Secret's data to KRO.
func (r *run) inlineSecretPaths(n *node) []expr.Path {
	if n.Role == artifact.RoleInstance && hasInlineSecret(r.plan) {
		return []expr.Path{expr.Keys("spec")}
	}
	return nil
}

// secretSources lists other people's Secrets that a node's sensitive fields may come from.
func secretSources(n *node) []artifact.Revision {
	var revisions []artifact.Revision
	for _, producer := range n.reads {
		objects, _ := producer.snapshot()
		for _, object := range objects {
			if ref := artifact.RefOf(object); len(n.SensitivePaths) > 0 && !producer.writes() && kinds.IsSecret(ref.GroupKind()) {
				revisions = append(revisions, artifact.Revision{Ref: ref, ResourceVersion: cluster.Meta(object).GetResourceVersion()})
			}
		}
	}
	return revisions
}
