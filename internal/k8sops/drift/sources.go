package drift

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// WithSources completes the record of a write with what the node has read of other people's objects. A
// refresh has no composition, and could not otherwise tell that the node is out of date.
func WithSources(written artifact.Written, n *walk.Node) artifact.Written {
	written.Secrets, written.Readings = secretsReadBy(n), readingsOf(n)
	return written
}

// ReadsChangedSecret reports whether the Secrets of others that a node reads are not as they were at its last write.
func ReadsChangedSecret(n *walk.Node, last artifact.Written) bool {
	return slices.ContainsFunc(secretsReadBy(n), func(read artifact.Revision) bool { return !slices.Contains(last.Secrets, read) })
}

// readingsOf lists what a node's template reads of single objects. Secrets are followed by their resourceVersion instead.
func readingsOf(n *walk.Node) []artifact.Reading {
	sources := map[string]cluster.Object{}
	for _, producer := range n.Reads {
		objects := producer.Objects()
		if !producer.IsInventoried() && len(objects) == 1 && !producer.IsCollection() && !kinds.IsSecret(producer.Identity.GroupKind()) {
			sources[producer.ID] = objects[0]
		}
	}
	if len(sources) == 0 {
		return nil
	}
	var found []artifact.Reading
	for field, leaf := range n.Desired.Leaves() {
		for _, reference := range leaf.References() {
			if source, path := sources[reference.Root], definitePrefix(reference.Path); source != nil && len(path) > 0 {
				found = append(found, artifact.Reading{Ref: artifact.RefOf(source), Path: path, Digest: digestAt(source, path), Field: slices.Clone(field)})
			}
		}
	}
	return found
}

// definitePrefix cuts a path at its first step that may lead to several values.
func definitePrefix(path expr.Path) expr.Path {
	if i := slices.IndexFunc(path, func(step expr.Step) bool { return step.Kind != expr.KeyStep && step.Kind != expr.IndexStep }); i >= 0 {
		return path[:i]
	}
	return path
}

func digestAt(object cluster.Object, path expr.Path) string {
	value, _ := path.Get(artifact.WithoutOurKeys(object))
	digest, _ := canon.Digest("reading", value) // what the server sent as JSON always encodes
	return digest[:min(len(digest), 12)]
}

// secretsReadBy lists other people's Secrets that a node's sensitive fields may come from.
func secretsReadBy(n *walk.Node) []artifact.Revision {
	var revisions []artifact.Revision
	for _, producer := range n.Reads {
		for _, object := range producer.Objects() {
			if ref := artifact.RefOf(object); len(n.SensitivePaths) > 0 && !producer.Writes() && kinds.IsSecret(ref.GroupKind()) {
				revisions = append(revisions, artifact.Revision{Ref: ref, ResourceVersion: cluster.ResourceVersion(object)})
			}
		}
	}
	return revisions
}
