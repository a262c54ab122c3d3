package write

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// Edit is a change to an object that does not come from its definition. It is
// a merge patch, which lands only on the object from which it was computed.
type Edit struct {
	Ref artifact.Ref
	// InHand, if set, saves the first read.
	InHand cluster.Object
	// Manager is the field manager, if it is not the default.
	Manager string
	// Patch is given nil if the object is gone. An empty patch is not sent.
	Patch func(live cluster.Object) (map[string]any, error)
	// Before is called ahead of the write, and stops it by failing.
	Before func(context.Context) error
}

// Send makes the edit, and starts over if someone else wrote first.
func (e Edit) Send(ctx context.Context, client *cluster.Client) (err error) {
	read := func() (cluster.Object, error) { return client.Get(ctx, e.Ref) }
	live := e.InHand
	if live == nil {
		live, err = read()
	}
	if err != nil {
		return err
	}
	return retry.OnConflict(ctx, live, read, func(live cluster.Object) error {
		patch, err := e.Patch(live)
		if err != nil || len(patch) == 0 {
			return err
		}
		if err := e.Before(ctx); err != nil {
			return err
		}
		_, err = client.PatchUnchanged(ctx, live, patch, cluster.WriteOptions{FieldManager: e.Manager})
		return err
	})
}

// Transfer is the edit that gives an inventory's token to an object that has one of the tokens that it supersedes.
func Transfer(entry artifact.Entry, to artifact.Inventory, before func(context.Context) error) Edit {
	return Edit{Ref: entry.Ref, Manager: entry.Written.Manager, Before: before, Patch: func(live cluster.Object) (map[string]any, error) {
		annotations, _ := ownership.Read(live) // its write or its deletion reports damage
		holders, transferred := annotations.Holders.Transferred(to.Owner.ID(), to.Token, to.Supersedes)
		if !transferred {
			return nil, nil
		}
		annotations.Holders = holders
		return annotations.Patch(), nil
	}}
}
