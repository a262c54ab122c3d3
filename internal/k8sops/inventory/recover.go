package inventory

import (
	"cmp"
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Found is what a search by annotations has found of an instance.
type Found struct {
	// Inventory has the objects that are the instance's. Their order and field records are lost.
	artifact.Inventory
	// Unproven lists the objects whose annotations may be a copy. They are left alone.
	Unproven []artifact.Ref
}

// Recover makes up for an inventory that someone deleted. It looks at the objects
// that the state names, and in the inventory's namespace. An empty token matches any.
func (s Store) Recover(ctx context.Context, owner artifact.Owner, token string, inState []artifact.Ref) (Found, error) {
	named, err := s.readAll(ctx, owner, inState)
	if err != nil {
		return Found{}, err
	}
	nearby, err := s.searchNamespace(ctx, owner)
	return collect(owner, token, named, nearby), err
}

// WithMissing adds to an inventory those of the instance's objects that only the
// state names, as happens when an older inventory is restored.
func (s Store) WithMissing(ctx context.Context, stored *Stored, inState []artifact.Ref) (artifact.Inventory, error) {
	entries := Index(stored.Entries)
	unlisted := slices.DeleteFunc(slices.Clone(inState), func(ref artifact.Ref) bool {
		_, listed := entries[ref.Key()]
		_, listedInNamespace := entries[inNamespace(ref, stored.Owner).Key()]
		return listed || listedInNamespace
	})
	named, err := s.readAll(ctx, stored.Owner, unlisted)
	complete := stored.Inventory
	complete.Entries = slices.Concat(stored.Entries, collect(stored.Owner, stored.Token, named, nil).Entries)
	return complete, err
}

func collect(owner artifact.Owner, token string, named, nearby []cluster.Object) Found {
	found := Found{Inventory: artifact.Inventory{Owner: owner, Target: policy.Direct, Token: token, Phase: artifact.PhaseIncomplete}}
	entries := Entries{}
	for i, object := range slices.Concat(named, nearby) {
		ref := artifact.RefOf(object)
		if _, seen := entries[ref.Key()]; seen || cluster.Meta(object).GetLabels()[FormatLabel] != "" || ref.Key() == owner.InventoryRef().Key() {
			continue
		}
		claim := ownership.Claim{Owner: owner, Token: token, Recorded: i < len(named)}
		switch verdict, _ := ownership.Classify(object, claim); {
		case claim.Holds(verdict):
			entries[ref.Key()] = entryOf(ref, verdict.Live)
			found.note(entries[ref.Key()], verdict.Live.Holders.ByID[owner.ID()].Token)
		case claim.WouldHoldIfRecorded(object):
			found.Unproven = append(found.Unproven, ref)
		}
	}
	found.Entries = entries.Sorted()
	return found
}

func (f *Found) note(entry artifact.Entry, token string) {
	f.Token = cmp.Or(f.Token, token)
	if token != f.Token && !slices.Contains(f.Supersedes, token) {
		f.Supersedes = append(f.Supersedes, token)
	}
	if entry.Role == artifact.RoleInstance || entry.Role == artifact.RoleGraph {
		f.Target = policy.KRO
	}
}

var rolesByID = map[string]artifact.Role{
	artifact.InstanceID: artifact.RoleInstance, artifact.GraphID: artifact.RoleGraph, artifact.SecretsID: artifact.RolePinnedSecrets,
	artifact.PublicationID: artifact.RolePublication,
}

func entryOf(ref artifact.Ref, annotations ownership.Annotations) artifact.Entry {
	entry := artifact.Entry{
		Ref: ref, Node: annotations.Node, Role: cmp.Or(rolesByID[annotations.Node], artifact.RoleApplication),
		Lifecycle: policy.Owned(), Adopted: annotations.Adopted,
		OfChart: true, // Nothing tells any more, so Helm's wish to keep the object counts.
	}
	entry.Lifecycle.Deletion = annotations.Deletion
	if annotations.ListsHolders {
		entry.Lifecycle.Sharing, entry.Lifecycle.UnusedEvidence = policy.Shareable, policy.Consumers
	}
	return entry
}

// inNamespace gives a ref without a namespace the instance's. A read of a cluster-scoped kind ignores it.
func inNamespace(ref artifact.Ref, owner artifact.Owner) artifact.Ref {
	ref.Namespace = cmp.Or(ref.Namespace, owner.Namespace)
	return ref
}

func (s Store) readAll(ctx context.Context, owner artifact.Owner, refs []artifact.Ref) ([]cluster.Object, error) {
	objects := make([]cluster.Object, len(refs))
	return objects, parallel.ForEach(ctx, refs, func(ctx context.Context, i int, ref artifact.Ref) (err error) {
		objects[i], err = s.client.Get(ctx, inNamespace(ref, owner))
		if cluster.Is(err, cluster.Invalid, cluster.Forbidden) {
			return nil // its name is an expression, or it is one of KRO's children
		}
		return err
	})
}

// searchNamespace reads the inventory's namespace, and the objects with our label in it.
func (s Store) searchNamespace(ctx context.Context, owner artifact.Owner) ([]cluster.Object, error) {
	// A dead aggregated API must not hold this up: of its kinds, we have those that the state names.
	served, err := s.client.NamespacedKinds(ctx)
	if len(served) == 0 {
		return nil, err
	}
	listed := make([][]cluster.Object, len(served))
	err = parallel.ForEach(ctx, served, func(ctx context.Context, i int, kind cluster.Resource) (err error) {
		listed[i], err = s.client.ListMetadata(ctx, cluster.Selection{
			APIVersion: kind.APIVersion, Kind: kind.Kind, Namespace: s.Ref(owner).Namespace, Labels: ownership.ManagedSelector,
		})
		if cluster.Is(err, cluster.Forbidden, cluster.Unsupported, cluster.WebhookNotReady) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// The Namespace is written ahead of the inventory, so it may be all that a run has left.
	namespace, err := s.readAll(ctx, owner, []artifact.Ref{{APIVersion: "v1", Kind: "Namespace", Name: s.Ref(owner).Namespace}})
	return append(slices.Concat(listed...), namespace...), err
}
