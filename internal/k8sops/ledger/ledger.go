// Package ledger keeps each owner's inventory in a ConfigMap. Every write has a
// precondition, and is safe when its reply is lost.
package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Ledger reads and writes inventories. Its own errors are diag.Diagnostics; those
// of the cluster are passed on.
type Ledger struct {
	client *cluster.Client
}

// New returns the ledger of a cluster. It holds no state.
func New(client *cluster.Client) Ledger { return Ledger{client} }

// Stored is an inventory as it was read or written. Changing it has no effect.
type Stored struct {
	artifact.Inventory
	// ConfigMap is the object that holds it. Labels and annotations that others
	// put there survive an Update.
	ConfigMap cluster.Object

	document []byte
}

// Read returns an owner's inventory, or nil if it has none. Many reads in one
// namespace share a list and a watch.
func (l Ledger) Read(ctx context.Context, owner artifact.Owner) (*Stored, error) {
	return read(ctx, l.client.GetManaged, owner)
}

// Reread is like Read, but always asks the server. Use it after IsChanged.
func (l Ledger) Reread(ctx context.Context, owner artifact.Owner) (*Stored, error) {
	return read(ctx, l.client.Get, owner)
}

func read(ctx context.Context, get func(context.Context, artifact.Ref) (cluster.Object, error), owner artifact.Owner) (*Stored, error) {
	configMap, err := get(ctx, owner.InventoryRef())
	if configMap == nil {
		return nil, err
	}
	stored, err := decode(configMap)
	if err != nil {
		return nil, err
	}
	if stored.Owner.ID() != owner.ID() {
		return nil, diag.Errorf(diag.InventoryTaken, "%s would hold the inventory of %s, but holds that of %s",
			owner.InventoryRef(), owner.ID(), stored.Owner.ID()).Fix("Give one of the two another name or namespace.")
	}
	return stored, nil
}

// List returns the inventories in a namespace, or with "" in all, in order of
// namespace and name. It leaves out those that it cannot read, with a warning each.
func (l Ledger) List(ctx context.Context, namespace string) ([]*Stored, diag.List, error) {
	configMaps, err := l.client.List(ctx, cluster.Selection{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Labels: FormatLabel})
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

// Create stores the inventory of an owner that has none; see IsChanged if it has.
func (l Ledger) Create(ctx context.Context, inventory artifact.Inventory) (*Stored, error) {
	return l.CreateAnnotated(ctx, inventory, nil)
}

// CreateAnnotated is Create, with more annotations for the ConfigMap.
func (l Ledger) CreateAnnotated(ctx context.Context, inventory artifact.Inventory, annotations map[string]string) (*Stored, error) {
	base := cluster.Object{"metadata": map[string]any{}}
	cluster.Meta(base).SetAnnotations(annotations)
	next, err := encode(inventory, base)
	if err != nil {
		return nil, err
	}
	result, err := CreateAtHome(ctx, l.client, next.ConfigMap, cluster.WriteOptions{})
	if err == nil {
		next.ConfigMap = result.Object
		return next, nil
	}
	if !cluster.Is(err, cluster.AlreadyExists) {
		return nil, err
	}
	current, readErr := l.Reread(ctx, inventory.Owner)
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

// maxConflicts bounds the retries after changes that leave the inventory as it was.
const maxConflicts = 10

// Update replaces previous, unless another run has done so; see IsChanged. It
// writes nothing if nothing differs.
func (l Ledger) Update(ctx context.Context, previous *Stored, inventory artifact.Inventory) (*Stored, error) {
	if previous.Owner.ID() != inventory.Owner.ID() {
		return nil, fmt.Errorf("the inventory of %s cannot replace that of %s", inventory.Owner, previous.Owner)
	}
	for range maxConflicts {
		next, err := encode(inventory, previous.ConfigMap)
		if err != nil {
			return nil, err
		}
		if next.sameAs(previous) {
			return previous, nil
		}
		result, err := l.client.Update(ctx, next.ConfigMap, cluster.WriteOptions{})
		if err == nil {
			next.ConfigMap = result.Object
			return next, nil
		}
		if !cluster.Is(err, cluster.Conflict, cluster.NotFound, cluster.NamespaceMissing) {
			return nil, err
		}
		// It may have been our own lost attempt, or somebody's label.
		current, err := l.Reread(ctx, inventory.Owner)
		if err != nil {
			return nil, err
		}
		if !next.sameAs(current) && !previous.sameAs(current) {
			break
		}
		previous = current
	}
	return nil, changed(inventory.Owner)
}

// Delete removes an owner's inventory if it bears the token, and reports whether
// the owner is left with none.
func (l Ledger) Delete(ctx context.Context, owner artifact.Owner, token string) (gone bool, err error) {
	stored, err := l.Read(ctx, owner)
	for range maxConflicts {
		if err != nil || stored == nil || stored.Token != token {
			return err == nil && stored == nil, err
		}
		meta := cluster.Meta(stored.ConfigMap)
		_, err = l.client.Delete(ctx, owner.InventoryRef(),
			cluster.DeleteOptions{UID: string(meta.GetUID()), ResourceVersion: meta.GetResourceVersion()})
		if !cluster.Is(err, cluster.Conflict) {
			return err == nil, err
		}
		stored, err = l.Reread(ctx, owner)
	}
	return false, changed(owner)
}

func (s *Stored) sameAs(other *Stored) bool {
	return other != nil && bytes.Equal(s.document, other.document)
}

func changed(owner artifact.Owner) error {
	return diag.Errorf(diag.InventoryChanged, "the inventory of %s, %s, was changed by another run", owner, owner.InventoryRef()).
		Fix("Make sure that only one configuration manages it, let the other run finish, and try again.")
}

// IsChanged reports whether a write failed because another run wrote first.
func IsChanged(err error) bool {
	problem, ok := errors.AsType[diag.Diagnostic](err)
	return ok && problem.Code == diag.InventoryChanged
}

// CreateAtHome creates an object and, if that is missing and one of our own two,
// its namespace. Those are shared by all owners, and never deleted.
func CreateAtHome(ctx context.Context, client *cluster.Client, object cluster.Object, options cluster.WriteOptions) (cluster.Result, error) {
	result, err := client.Create(ctx, object, options)
	name := cluster.Meta(object).GetNamespace()
	if !cluster.Is(err, cluster.NamespaceMissing) || options.DryRun || (name != artifact.SystemNamespace && name != policy.SingletonNamespace) {
		return result, err
	}
	namespace := cluster.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{
		"name": name, "labels": map[string]any{artifact.ManagedLabel: "true"},
	}}
	if _, err := client.Create(ctx, namespace, cluster.WriteOptions{}); err != nil && !cluster.Is(err, cluster.AlreadyExists) {
		return cluster.Result{}, err
	}
	return client.Create(ctx, object, options)
}
