package engine

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/connection"
)

// Location says which cluster is connected, and how it was chosen.
type Location struct {
	identity cluster.Identity
	connection.Choice
}

// Locate asks the cluster which one it is, once.
func (c *Cluster) Locate(ctx context.Context) (Location, diag.List) {
	resolved, err := c.client.Connection()
	if err != nil {
		return Location{}, connectionFailed(err)
	}
	identity, err := c.client.ID(ctx)
	if err != nil {
		return Location{}, connectionFailed(err)
	}
	return Location{identity: identity, Choice: resolved.Choice}, nil
}

// ID identifies the cluster. It holds no credential, and may be stored. Two IDs
// of one cluster may differ, so compare with Cluster.Is.
func (l Location) ID() string {
	text, _ := json.Marshal(l.identity) // strings always encode
	return string(text)
}

// KubeconfigHas reports whether the kubeconfig lists the address of a stored ID beside the one in use.
func (l Location) KubeconfigHas(id string) bool {
	stored, _ := parseID(id) // an ID that cannot be read has no address
	return slices.ContainsFunc(l.OtherServers, stored.HasAddress)
}

func parseID(id string) (cluster.Identity, diag.List) {
	var stored cluster.Identity
	if err := json.Unmarshal([]byte(id), &stored); err != nil {
		return stored, diag.List{diag.Errorf(diag.InvalidDocument, "the stored identity of the cluster cannot be read: %s", err)}
	}
	return stored, nil
}

// RecordedCluster is what a host has stored of the cluster that it deployed to.
type RecordedCluster struct {
	ID string
	// OtherContext means that it was reached through another kubeconfig context than the one now in use.
	OtherContext bool
	// Owner and Token are those of what the host deployed there.
	Owner artifact.Owner
	Token string
}

// Is reports whether this is the recorded cluster. If the identities cannot
// tell, it is the recorded one if it has the inventory with the recorded token.
func (c *Cluster) Is(ctx context.Context, recorded RecordedCluster) (bool, diag.List) {
	stored, problems := parseID(recorded.ID)
	if problems.HasErrors() {
		return false, problems
	}
	location, problems := c.Locate(ctx)
	if problems.HasErrors() {
		return false, problems
	}
	switch match := location.identity.Match(stored); {
	case match == cluster.Different:
		return false, nil
	case match == cluster.SameUID, match == cluster.SameAddress && !recorded.OtherContext:
		return true, nil
	}
	inventory, problems := c.Recorded(ctx, recorded.Owner)
	return inventory.Found && inventory.Token == recorded.Token, problems
}
