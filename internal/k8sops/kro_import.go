package k8sops

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// findHandmade stands in for the inventory of an RGD or an instance that was
// installed with another tool. It has no entries if there is no such object.
func (e *Executor) findHandmade(ctx context.Context, owner artifact.Owner, token string) (artifact.Inventory, error) {
	// An id holds no version. Any will do to start from: the client finds the served one.
	entry := artifact.Entry{Ref: owner.Ref(), Node: artifact.InstanceID, Role: artifact.RoleInstance, Lifecycle: policy.Owned()}
	entry.APIVersion = entry.GroupKind().WithVersion("v1alpha1").GroupVersion().String()
	if owner.IsDefinition() {
		entry.Ref = artifact.Ref{APIVersion: kinds.RGD.Group + "/v1alpha1", Kind: kinds.RGD.Kind, Name: owner.Composition}
		entry.Node, entry.Role = artifact.GraphID, artifact.RoleGraph
	}
	live, err := e.client.Get(ctx, entry.Ref)
	if cluster.Is(err, cluster.Invalid) {
		return artifact.Inventory{}, nil // no object can have that id
	} else if live == nil || artifact.RefOf(live).Key() != entry.Key() {
		return artifact.Inventory{}, err
	}
	entry.Ref = artifact.RefOf(live)
	labels := cluster.Meta(live).GetLabels()
	if parent := labels[artifact.KROInstanceNameLabel]; parent != "" {
		return artifact.Inventory{}, diag.Errorf(diag.ObjectExists, "%s is a child of %s %s, and KRO would undo any change to it", entry.Ref, labels[artifact.KROInstanceKindLabel], parent).
			Fix("Import that instance instead.")
	}
	if owner.IsDefinition() {
		owner.APIVersion, owner.Kind = artifact.InstanceKind(live).ToAPIVersionAndKind()
	} else if owner.APIVersion, owner.Composition = entry.APIVersion, labels[artifact.KROGraphLabel]; owner.Composition == "" {
		return artifact.Inventory{}, nil // KRO does not run it
	}
	return artifact.Inventory{
		Owner: owner, Target: policy.KRO, Host: policy.Terraform, Token: token, Phase: artifact.PhaseIncomplete, Entries: []artifact.Entry{entry},
	}, nil
}

// withImport lets the first apply after an import take over what stands for the
// owner in the cluster. The spec that is there counts as our own last write, so
// that a field which the configuration lacks is removed, as the preview says.
func (r *run) withImport(ctx context.Context, request write.Request) (write.Request, error) {
	id := request.Entry.Node
	if !r.Imported || request.Entry.Written.UID != "" || id != artifact.GraphID && id != artifact.InstanceID && id != artifact.SecretsID {
		return request, nil
	}
	live, err := r.client.Get(ctx, request.Entry.Ref)
	if live == nil {
		return request, err
	}
	request.Listed, request.Policy.ExistingResource = true, policy.ExistingPatch
	if spec := live["spec"]; spec != nil {
		request.Entry.Written.Fields = fields.Declare(cluster.Object{"spec": spec}, nil, nil).Record(live, request.Policy.FieldManager, false)
	}
	return request, nil
}

// markHandmade makes an import the owner's for a deletion that comes before any apply.
func (e *Executor) markHandmade(ctx context.Context, inventory artifact.Inventory) error {
	for _, entry := range inventory.Entries {
		metadata := cluster.Object{"name": entry.Name}
		if entry.Namespace != "" {
			metadata["namespace"] = entry.Namespace
		}
		entry.Lifecycle.Creation = policy.RequireExisting
		_, err := write.Object(ctx, e.client, write.Request{
			Owner: inventory.Owner, Token: inventory.Token, Entry: entry, Policy: policy.Apply{}.Effective(), Before: func() error { return nil },
			Declared: fields.Declare(cluster.Object{"apiVersion": entry.APIVersion, "kind": entry.Kind, "metadata": metadata}, nil, nil),
		})
		if err != nil {
			return err
		}
	}
	return nil
}
