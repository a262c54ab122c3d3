package kro

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// FindUnmanaged stands in for the inventory of an RGD or an instance that was
// installed with another tool. It has no entries if there is no such object.
func FindUnmanaged(ctx context.Context, client *cluster.Client, owner artifact.Owner, token string) (artifact.Inventory, error) {
	// An id holds no version. Any will do to start from: the client finds the served one.
	entry := artifact.Entry{Ref: owner.Ref(), Node: artifact.InstanceID, Role: artifact.RoleInstance, Lifecycle: policy.Owned()}
	entry.APIVersion = entry.GroupKind().WithVersion("v1alpha1").GroupVersion().String()
	if owner.IsDefinition() {
		entry.Ref = artifact.RGDRef(owner.Composition)
		entry.Node, entry.Role = artifact.GraphID, artifact.RoleGraph
	}
	live, err := client.Get(ctx, entry.Ref)
	if cluster.Is(err, cluster.Invalid) {
		return artifact.Inventory{}, nil // no object can have that id
	} else if live == nil || artifact.RefOf(live).Key() != entry.Key() {
		return artifact.Inventory{}, err
	}
	entry.Ref = artifact.RefOf(live)
	if parent := ownership.KROParent(live); parent != "" {
		return artifact.Inventory{}, diag.Errorf(diag.ObjectExists, "%s is a child of %s, and KRO would undo any change to it", entry.Ref, parent).
			Fix("Import that instance instead.")
	}
	if owner.IsDefinition() {
		owner.APIVersion, owner.Kind = artifact.InstanceKind(live).ToAPIVersionAndKind()
	} else {
		owner.APIVersion, owner.Composition = entry.APIVersion, cluster.Meta(live).GetLabels()[artifact.KROGraphLabel]
	}
	if owner.Composition == "" {
		return artifact.Inventory{}, nil // KRO does not run it
	}
	return artifact.Inventory{
		Owner: owner, Target: policy.KRO, Host: policy.Terraform, Token: token, Phase: artifact.PhaseIncomplete, Entries: []artifact.Entry{entry},
	}, nil
}

// AdoptImported lets the first apply after an import take over the RGD or the
// instance. The spec that is there counts as our own last write, so that a field
// which the configuration lacks is removed, as the preview says.
func AdoptImported(ctx context.Context, client *cluster.Client, request write.Request) (write.Request, error) {
	id := request.Entry.Node
	if request.Entry.Written.UID != "" || id != artifact.GraphID && id != artifact.InstanceID && id != artifact.SecretsID {
		return request, nil
	}
	live, err := client.Get(ctx, request.Entry.Ref)
	if live == nil {
		return request, err
	}
	request.Listed, request.Policy.ExistingResource = true, policy.ExistingPatch
	if spec := live["spec"]; spec != nil {
		request.Entry.Written.Fields = fields.Declare(cluster.Object{"spec": spec}, nil, nil).RecordImport(live, request.Policy.FieldManager)
	}
	return request, nil
}

// AdoptForDeletion annotates what FindUnmanaged found, for a destroy that comes before any apply.
func AdoptForDeletion(ctx context.Context, client *cluster.Client, found artifact.Inventory) error {
	entry := found.Entries[0]
	entry.Lifecycle.Creation = policy.RequireExisting
	metadata := cluster.Object{"name": entry.Name}
	if entry.Namespace != "" {
		metadata["namespace"] = entry.Namespace
	}
	_, err := write.Object(ctx, client, write.Request{
		Owner: found.Owner, Token: found.Token, Entry: entry, Policy: policy.Apply{}.Effective(),
		Declared: fields.Declare(cluster.Object{"apiVersion": entry.APIVersion, "kind": entry.Kind, "metadata": metadata}, nil, nil),
	})
	return err
}
