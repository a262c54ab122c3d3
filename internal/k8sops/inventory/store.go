// Package inventory keeps the list of each instance's objects in a ConfigMap. Every
// write has a precondition, and is safe when its reply is lost.
package inventory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Store reads and writes inventories. Its own errors are diag.Diagnostics; those
// of the cluster are passed on.
type Store struct {
	client *cluster.Client
	// namespace is that of In.
	namespace string
}

// NewStore returns the store of a cluster. It holds no state.
func NewStore(client *cluster.Client) Store { return Store{client: client} }

// Stored is an inventory as it was read or written. Changing it has no effect.
type Stored struct {
	artifact.Inventory
	// ConfigMap is the object that holds it. Labels and annotations that others
	// put there survive an Update.
	ConfigMap cluster.Object

	document []byte
}

// Read returns an instance's inventory, or nil if it has none. Many reads
// share a list and a watch.
func (s Store) Read(ctx context.Context, owner artifact.Owner) (*Stored, error) {
	return s.read(ctx, s.client.GetManaged, owner, nil)
}

// Reread is like Read, but always asks the server.
func (s Store) Reread(ctx context.Context, owner artifact.Owner) (*Stored, error) {
	return s.read(ctx, s.client.Get, owner, nil)
}

// read gives inHand, which may be nil, if the ConfigMap has not changed since.
func (s Store) read(ctx context.Context, get getter, owner artifact.Owner, inHand *Stored) (*Stored, error) {
	configMap, err := s.find(ctx, get, owner)
	if configMap == nil {
		return nil, err
	}
	if inHand != nil && cluster.Unchanged(configMap) == cluster.Unchanged(inHand.ConfigMap) {
		return inHand, nil
	}
	stored, err := decode(configMap)
	if err != nil {
		return nil, err
	}
	if stored.Owner.ID() != owner.ID() {
		return nil, diag.Errorf(diag.InventoryTaken, "%s would hold the inventory of %s, but holds that of %s",
			stored.Ref(), owner.ID(), stored.Owner.ID()).Fix("Give one of the two another name or namespace.")
	}
	return stored, nil
}

// List returns the inventories in a namespace, or with "" in all, in order of
// namespace and name. It leaves out those that it cannot read, with a warning each.
func (s Store) List(ctx context.Context, namespace string) ([]*Stored, diag.List, error) {
	configMaps, err := s.client.List(ctx, cluster.Selection{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Labels: FormatLabel})
	if err != nil {
		return nil, nil, err
	}
	var found []*Stored
	var warnings diag.List
	for _, configMap := range configMaps {
		stored, err := decode(configMap)
		for _, problem := range diag.From(err, diag.InventoryUnreadable) {
			problem.Severity = diag.SeverityWarning
			warnings.Add(problem)
		}
		if err == nil {
			found = append(found, stored)
		}
	}
	return found, warnings, nil
}

// IsHeldByOther reports whether an object is another instance's, and that one still has it
// in its inventory. If that cannot be found out, it is taken to.
func (s Store) IsHeldByOther(ctx context.Context, verdict ownership.Verdict, ref artifact.Ref) (bool, error) {
	if verdict.Relation != ownership.Foreign {
		return false, nil
	}
	owner, err := artifact.ParseOwner(verdict.Holder)
	if err != nil {
		return true, nil //nolint:nilerr // an instance that cannot be asked keeps its object
	}
	stored, err := s.Reread(ctx, owner)
	if cluster.Is(err, cluster.Forbidden) {
		return true, nil
	}
	return stored.Lists(ref), err
}

// IsReady reports whether the last apply of an inventory, which may be nil, waited until all was ready.
func (s *Stored) IsReady() bool { return s != nil && s.Phase == artifact.PhaseReady }

// Lists reports whether an inventory, which may be nil, has an object.
func (s *Stored) Lists(ref artifact.Ref) bool {
	return s != nil && slices.ContainsFunc(s.Entries, func(entry artifact.Entry) bool { return entry.Key() == ref.Key() })
}

// Create stores the inventory of an instance that has none; see IsChanged if it
// has. The annotations, which may be nil, go on the ConfigMap.
func (s Store) Create(ctx context.Context, inventory artifact.Inventory, annotations map[string]string) (*Stored, error) {
	next, err := encode(inventory, s.newConfigMap(inventory.Owner, annotations))
	if err != nil {
		return nil, err
	}
	result, err := s.createWithNamespace(ctx, next.ConfigMap)
	if err == nil {
		next.ConfigMap = result.Object
		return next, nil
	}
	if !cluster.Is(err, cluster.AlreadyExists) {
		return nil, err
	}
	current, readErr := s.Reread(ctx, inventory.Owner)
	switch inDoubt := cluster.MayHaveApplied(err); {
	case readErr != nil && inDoubt:
		return nil, errors.Join(readErr, err) // the caller must know that the one there may be ours
	case readErr != nil:
		return nil, readErr
	case inDoubt && next.sameAs(current):
		return current, nil
	default:
		return nil, changed(inventory.Owner)
	}
}

// Update replaces previous, unless another run has done so; see IsChanged. It
// writes nothing, and returns previous, if nothing differs.
func (s Store) Update(ctx context.Context, previous *Stored, inventory artifact.Inventory) (*Stored, error) {
	if previous.Owner.ID() != inventory.Owner.ID() {
		return nil, fmt.Errorf("the inventory of %s cannot replace that of %s", inventory.Owner, previous.Owner)
	}
	var next *Stored
	err := s.change(ctx, previous, func(current *Stored) (err error) {
		if current == nil {
			return changed(inventory.Owner)
		}
		next, err = encode(inventory, current.ConfigMap)
		switch {
		case err != nil:
			return err
		case next.sameAs(current): // it may have been our own attempt, whose reply was lost
			next = current
			return nil
		case !previous.sameAs(current):
			return changed(inventory.Owner)
		}
		result, err := s.client.Update(ctx, next.ConfigMap, cluster.WriteOptions{})
		if cluster.Is(err, cluster.NamespaceMissing) {
			return changed(inventory.Owner)
		}
		next.ConfigMap = result.Object
		return err
	})
	if err != nil {
		return nil, err
	}
	return next, nil
}

// Delete removes previous, unless another run has replaced it; see IsChanged.
func (s Store) Delete(ctx context.Context, previous *Stored) error {
	return s.change(ctx, previous, func(current *Stored) error {
		if current == nil {
			return nil
		} else if !previous.sameAs(current) {
			return changed(previous.Owner)
		}
		if err := s.deleteCopyOf(ctx, current); err != nil {
			return err
		}
		_, err := s.client.Delete(cluster.Because(ctx, "the instance has no objects left"), current.Ref(), cluster.Unchanged(current.ConfigMap))
		return err
	})
}

// change repeats a write after a conflict, which may be no more than somebody's label.
func (s Store) change(ctx context.Context, previous *Stored, write func(current *Stored) error) error {
	return retry.OnConflict(ctx, previous, func() (*Stored, error) { return s.Reread(ctx, previous.Owner) }, write)
}

func (s *Stored) sameAs(other *Stored) bool {
	return s != nil && other != nil && bytes.Equal(s.document, other.document) &&
		s.Deleting == other.Deleting && slices.Equal(s.SharedTokens, other.SharedTokens)
}

func changed(owner artifact.Owner) error {
	return diag.Errorf(diag.InventoryChanged, "another run has changed or deleted the inventory of %s, so this run has stopped", owner).
		Fix("Make sure that only one configuration manages it, let the other run finish, and try again.")
}

// IsChanged reports whether a run has failed because another has overtaken it.
func IsChanged(err error) bool { return report.Has(err, diag.InventoryChanged) }

// createWithNamespace also creates a missing namespace, if that is one of our own
// two. Those are shared by all instances, and never deleted.
func (s Store) createWithNamespace(ctx context.Context, configMap cluster.Object) (cluster.Result, error) {
	result, err := s.client.Create(ctx, configMap, cluster.WriteOptions{})
	name := cluster.Meta(configMap).GetNamespace()
	if !cluster.Is(err, cluster.NamespaceMissing) || (name != artifact.SystemNamespace && name != policy.SingletonNamespace) {
		return result, err
	}
	namespace := cluster.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{
		"name": name, "labels": map[string]any{ownership.ManagedLabel: "true"},
	}}
	_, err = s.client.Create(ctx, namespace, cluster.WriteOptions{})
	if err != nil && !cluster.Is(err, cluster.AlreadyExists) {
		return cluster.Result{}, err
	}
	return s.client.Create(ctx, configMap, cluster.WriteOptions{})
}
