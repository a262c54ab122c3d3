// Package roster records who uses a singleton, and on what terms.
//
// The roster is an annotation of the singleton's inventory, and changes only
// with that object's resourceVersion as a precondition. There is no lock, so a
// killed run holds nobody up. The last consumer to leave closes the roster
// before it deletes anything. A closed roster never opens again: whoever
// arrives finishes the deletion, and starts another singleton with a new token.
package roster

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/ledger"
)

// Annotation holds the roster, as JSON.
const Annotation = artifact.MarkPrefix + "singleton"

const version = 1

// Roster is the record of one singleton.
type Roster struct {
	Version int `json:"version"`
	// Maker is the composition that may change the terms.
	Maker string `json:"maker"`
	Terms Terms  `json:"terms"`
	// Consumers is keyed by the ID of their Owner.
	Consumers map[string]Consumer `json:"consumers"`
}

// Consumer is an instance that uses the singleton.
type Consumer struct {
	Composition string `json:"composition"`
	Token       string `json:"token"`
	// Node is the singleton's id in the consumer, and Digest that of the terms that it asked for.
	Node   string `json:"node"`
	Digest string `json:"digest"`
}

// Closed reports whether the last consumer has left.
func (r *Roster) Closed() bool { return len(r.Consumers) == 0 }

// IDs lists the consumers in order.
func (r *Roster) IDs() []string { return slices.Sorted(maps.Keys(r.Consumers)) }

// Join records a consumer. The maker's terms replace the roster's. Anyone
// else's must equal them: if not, Join gives what differs and records nothing.
func (r *Roster) Join(id string, consumer Consumer, terms Terms) (differences []string) {
	consumer.Digest = terms.Digest
	next := Roster{Version: version, Maker: r.Maker, Terms: terms, Consumers: map[string]Consumer{}}
	maps.Copy(next.Consumers, r.Consumers)
	next.Consumers[id] = consumer
	next.Prefer("")
	if next.Maker != consumer.Composition && terms.Digest != r.Terms.Digest {
		return terms.Differences(r.Terms)
	}
	*r = next
	return nil
}

// Leave takes a consumer off, if it is there with the token.
func (r *Roster) Leave(id, token string) {
	if consumer, listed := r.Consumers[id]; listed && consumer.Token == token {
		delete(r.Consumers, id)
		r.Prefer("")
	}
}

// Prefer makes a composition the maker, if it has a consumer. A maker that has
// none left hands over to another, or nobody could change the singleton again.
func (r *Roster) Prefer(composition string) {
	var present []string
	for _, id := range r.IDs() {
		present = append(present, r.Consumers[id].Composition)
	}
	for _, candidate := range append([]string{composition, r.Maker}, present...) {
		if slices.Contains(present, candidate) {
			r.Maker = candidate
			return
		}
	}
}

// Of reads the roster of an inventory. It is nil unless that is a singleton's.
func Of(stored *ledger.Stored) (*Roster, error) {
	if stored == nil {
		return nil, nil
	}
	text, found := cluster.Meta(stored.ConfigMap).GetAnnotations()[Annotation]
	if !found {
		return nil, nil
	}
	var r Roster
	err := json.Unmarshal([]byte(text), &r)
	switch ref := stored.Owner.InventoryRef(); {
	case r.Version > version:
		return nil, diag.Errorf(diag.InventoryUnreadable, "the record of consumers in %s has format version %d, and this release reads up to version %d", ref, r.Version, version).
			Fix("Upgrade the provider. Nothing was changed.")
	case err != nil || r.Version < 1 || r.Consumers == nil:
		return nil, diag.Errorf(diag.InventoryUnreadable, "the record of consumers in %s, the annotation %s, is damaged", ref, Annotation).
			Fix("Restore it from a backup, or delete the ConfigMap and apply a consumer again.")
	}
	return &r, nil
}

// Annotations gives the roster as an inventory carries it.
func (r *Roster) Annotations() map[string]string {
	text, _ := json.Marshal(r) // it holds only strings and numbers
	return map[string]string{Annotation: string(text)}
}

// Amend stores what change makes of a singleton's roster, and starts over if
// another run wrote first. It gives nil if there is no inventory, and no roster
// if the inventory is not a singleton's. A closed roster is given as it is.
func Amend(ctx context.Context, client *cluster.Client, singleton artifact.Owner, change func(*Roster) error) (*Roster, *ledger.Stored, error) {
	for {
		stored, err := ledger.New(client).Reread(ctx, singleton)
		if err != nil {
			return nil, nil, err
		}
		r, err := Of(stored)
		if r == nil || r.Closed() {
			return r, stored, err
		}
		before := r.Annotations()
		if err := change(r); err != nil || maps.Equal(before, r.Annotations()) {
			return r, stored, err
		}
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
			"resourceVersion": cluster.Meta(stored.ConfigMap).GetResourceVersion(), "annotations": r.Annotations(),
		}})
		if err != nil {
			return nil, nil, err
		}
		// A conflict means that another run got through, so the runs together always make progress.
		_, err = client.Patch(ctx, singleton.InventoryRef(), types.MergePatchType, patch, cluster.WriteOptions{})
		if !cluster.Is(err, cluster.Conflict, cluster.NotFound) {
			return r, stored, err
		}
	}
}
