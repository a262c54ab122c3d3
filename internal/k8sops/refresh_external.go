package k8sops

import (
	"context"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// readings records what a node's template reads of single objects that others
// keep. A refresh has no composition, and could not otherwise tell that the node
// is out of date. Secrets are followed by their resourceVersion instead.
func readings(n *node) []artifact.Reading {
	sources := map[string]cluster.Object{}
	for _, producer := range n.reads {
		objects, _ := producer.snapshot()
		external := !producer.isListed() && producer.Operation != artifact.Share
		if external && len(objects) == 1 && !producer.IsCollection() && !kinds.IsSecret(artifact.RefOf(objects[0]).GroupKind()) {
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
	value, _ := path.Get(artifact.WithoutMarks(object))
	digest, _ := canon.Digest("reading", value) // what the server sent as JSON always encodes
	return digest[:min(len(digest), 12)]
}

// outdatedFields gives the fields whose source has changed. One that is gone is
// no change: an apply could only wait for it.
func outdatedFields(ctx context.Context, readings []artifact.Reading, get getter) ([]artifact.FieldDrift, error) {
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

// eachOnce reads each object once, however many others are computed from it.
func eachOnce(get getter) getter {
	var reads sync.Map
	return func(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
		read, _ := reads.LoadOrStore(ref, sync.OnceValues(func() (cluster.Object, error) { return get(ctx, ref) }))
		return read.(func() (cluster.Object, error))() //nolint:forcetypeassert // nothing else is stored
	}
}
