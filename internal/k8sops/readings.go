package k8sops

import (
	"context"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/status"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// readingsOf records what a node's template reads of single objects that others
// keep. A refresh has no composition, and could not otherwise tell that the node
// is out of date. Secrets are followed by their resourceVersion instead.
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

// outdatedFields gives the fields whose source has changed. One that is gone is
// no change: an apply could only wait for it.
func outdatedFields(ctx context.Context, readings []artifact.Reading, get status.Getter) ([]artifact.FieldDrift, error) {
	var outdated []artifact.FieldDrift
	for _, reading := range readings {
		source, err := get(ctx, reading.Ref)
		if err != nil {
			return nil, err
		}
		if source != nil && digestAt(source, reading.Path) != reading.Digest {
			outdated = append(outdated, artifact.FieldDrift{Path: reading.Field, Live: "(from an earlier " + reading.Path.String() + " of " + reading.String() + ")"})
		}
	}
	return outdated, nil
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

// haveChanged reports whether any of the objects has been written since its revision.
func haveChanged(ctx context.Context, revisions []artifact.Revision, get status.Getter) (bool, error) {
	changed := false
	for _, revision := range revisions {
		object, err := get(ctx, revision.Ref)
		if err != nil {
			return false, err
		}
		changed = changed || (object != nil && cluster.ResourceVersion(object) != revision.ResourceVersion)
	}
	return changed, nil
}

// eachOnce reads each object once, however many others are computed from it.
func eachOnce(get status.Getter) status.Getter {
	var reads sync.Map
	return func(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
		read, _ := reads.LoadOrStore(ref, sync.OnceValues(func() (cluster.Object, error) { return get(ctx, ref) }))
		return read.(func() (cluster.Object, error))() //nolint:forcetypeassert // nothing else is stored
	}
}
