// Package singleton records which instances hold a singleton, and with what spec.
//
// The record is an annotation of the singleton's inventory, and changes only
// with that object's resourceVersion as a precondition. There is no lock, so a
// killed run holds nobody up. The last holder to leave closes the record before
// it deletes anything. A closed record never opens again: whoever arrives
// finishes the deletion, and starts another singleton with a new token.
package singleton

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// Annotation holds the record, as JSON.
const Annotation = artifact.KeyPrefix + "singleton"

const version = 1

// Record is the holders of one singleton, whose creator is a composition.
type Record struct {
	Holders ownership.Holders
	Spec    Spec
}

// storedRecord is the format of Annotation.
type storedRecord struct {
	Version int                         `json:"version"`
	Creator string                      `json:"maker"`
	Spec    Spec                        `json:"terms"`
	Holders map[string]ownership.Holder `json:"consumers"`
}

// Closed reports whether the last holder has left.
func (r *Record) Closed() bool { return len(r.Holders.ByID) == 0 }

// HasHolderThatAgrees reports whether any holder has asked for the singleton as it now is.
func (r *Record) HasHolderThatAgrees() bool {
	return slices.ContainsFunc(r.Holders.IDs(), func(id string) bool { return r.Holders.ByID[id].Spec == r.Spec.Digest })
}

// Join records a holder, unless its spec is refused. It then gives what differs.
func (r *Record) Join(id string, holder ownership.Holder, spec Spec) (differences []string) {
	holder.Spec = spec.Digest
	joined := r.Holders.With(id, holder)
	_, accepted := joined.Consider(ownership.Proposal{ID: id, Composition: holder.Composition, Changes: spec.Digest != r.Spec.Digest, CreatorOnly: true})
	if !accepted {
		return spec.Differences(r.Spec)
	}
	r.Holders, r.Spec = joined, spec
	return nil
}

// RecordOf reads the record of an inventory. It is nil unless that is a singleton's.
func RecordOf(stored *inventory.Stored) (*Record, error) {
	if stored == nil {
		return nil, nil
	}
	text, found := cluster.Meta(stored.ConfigMap).GetAnnotations()[Annotation]
	if !found {
		return nil, nil
	}
	var r storedRecord
	err := json.Unmarshal([]byte(text), &r)
	switch ref := stored.Owner.InventoryRef(); {
	case r.Version > version:
		return nil, diag.Errorf(diag.InventoryUnreadable, "the record of holders in %s has format version %d, and this release reads up to version %d", ref, r.Version, version).
			Fix("Upgrade the provider. Nothing was changed.")
	case err != nil || r.Version < 1 || r.Holders == nil:
		return nil, diag.Errorf(diag.InventoryUnreadable, "the record of holders in %s, the annotation %s, is damaged", ref, Annotation).
			Fix("Restore it from a backup, or delete the ConfigMap and apply an instance that uses the singleton.")
	}
	return &Record{Holders: ownership.Holders{Creator: r.Creator, ByID: r.Holders}, Spec: r.Spec}, nil
}

func (r *Record) encode() string {
	text, _ := json.Marshal(storedRecord{version, r.Holders.Creator, r.Spec, r.Holders.ByID}) // it holds only strings and numbers
	return string(text)
}

// Admit keeps all but its holders from changing a singleton as an instance.
func Admit(stored *inventory.Stored) error {
	record, err := RecordOf(stored)
	if record == nil {
		return err
	}
	return diag.Errorf(diag.SingletonShared, "%s is a singleton, and is used by: %s", stored.Owner, cmp.Or(strings.Join(record.Holders.IDs(), ", "), "none")).
		Fix("Change it through the composition %s. It is deleted with the last instance that uses it. If those are all gone, run `typekro delete %s --force`.",
			record.Holders.Creator, stored.Owner.ID())
}

// Membership is what a holder got by joining a singleton.
type Membership struct {
	// Token is the singleton's, and Spec the digest of the spec that the holder joined with.
	Token, Spec string
}

// Check stops a holder if the singleton has changed since it joined. Otherwise it would undo the creator's change.
func (m Membership) Check(stored *inventory.Stored) error {
	record, err := RecordOf(stored)
	if err == nil && (record == nil || record.Closed() || record.Spec.Digest != m.Spec || stored.Token != m.Token) {
		return diag.Errorf(diag.InventoryChanged, "another run has changed the singleton")
	}
	return err
}
