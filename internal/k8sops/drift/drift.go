// Package drift tells, from an inventory entry alone, how an object differs from what an apply would now make of it.
package drift

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/status"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Of gives the drift of an object that we write. Live may be nil, and get reads the objects that it was computed from.
func Of(ctx context.Context, owner artifact.Owner, entry artifact.Entry, live cluster.Object, get status.Getter) (artifact.Drift, error) {
	if entry.HasFinishedAndGone(live) {
		outdated, err := outdatedFields(ctx, entry.Written.Readings, get)
		return artifact.Drift{Node: entry.Node, Ref: entry.Ref, Fields: outdated}, err
	}
	if ownership.IsWithKRO(live, entry, owner) {
		return artifact.Drift{Node: entry.Node, Ref: entry.Ref}, nil // an unfinished move has handed it to KRO
	}
	// Annotations that cannot be read are the dry run's to report.
	verdict, _ := ownership.Classify(live, ownership.Claim{Owner: owner, Entry: entry, Recorded: true})
	drift := artifact.Drift{Node: entry.Node, Ref: entry.Ref, Missing: !verdict.Relation.IsHeld() || cluster.IsTerminating(live)}
	if drift.Missing || entry.Lifecycle.Management == policy.Cooperative || entry.Written.Strategy == policy.CreateOnly {
		return drift, nil
	}
	stale, err := haveChanged(ctx, entry.Written.Secrets, get)
	if err != nil {
		return drift, err
	}
	outdated, err := outdatedFields(ctx, entry.Written.Readings, get)
	drift.Fields = append(fields.Drift(entry.Written, live, stale), outdated...)
	return drift, err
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
