package kro

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Additions is what a failed spec has added to an instance. When the earlier spec is put back, KRO
// deletes the new children, but leaves a Job's Pods and a Secret's keys behind.
type Additions struct {
	// Children are the new ones. A Job has its UID, by which a prune finds its Pods.
	Children []artifact.Entry
	// secrets are the children of that kind, as the failed spec left them.
	secrets []cluster.Object
}

// FindAdditions has to come before the earlier spec is put back. It passes over what it cannot read.
func FindAdditions(ctx context.Context, client *cluster.Client, tracker *inventory.Tracker) Additions {
	children := artifact.WithRole(tracker.Entries(), artifact.RoleGraphChild)
	live, _ := parallel.Map(children, func(child artifact.Entry) (cluster.Object, error) {
		if child.GroupKind() != kinds.Job && !kinds.IsSecret(child.GroupKind()) {
			return nil, nil
		}
		return client.Get(ctx, child.Ref)
	})
	var found Additions
	for i, child := range children {
		if !tracker.WasListed(child.Ref) {
			child.Written.UID = cluster.UID(live[i])
			found.Children = append(found.Children, child)
		} else if live[i] != nil && kinds.IsSecret(child.GroupKind()) {
			found.secrets = append(found.secrets, live[i])
		}
	}
	return found
}

// RemoveKeys removes the keys that KRO applied for the failed spec, and no longer does. It calls before ahead of each write.
func (a Additions) RemoveKeys(ctx context.Context, client *cluster.Client, before func(context.Context) error) error {
	ctx = cluster.Because(ctx, "a failed run has added keys to it")
	return parallel.ForEach(ctx, a.secrets, func(ctx context.Context, _ int, failed cluster.Object) error {
		applied := fields.StringDataKeys(failed, FieldManager)
		return write.Edit{Ref: artifact.RefOf(failed), Before: before, Patch: func(live cluster.Object) (map[string]any, error) {
			return removalOf(staleKeys(live, func(key string) bool { return slices.Contains(applied, key) })), nil
		}}.Send(ctx, client)
	})
}
