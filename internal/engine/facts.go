package engine

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Facts are what a cluster says of itself.
type Facts struct {
	ServerVersion string
	// HasKRO means that it serves ResourceGraphDefinitions.
	HasKRO bool
}

// Facts asks the cluster. It needs no RBAC permission beyond discovery.
func (c *Cluster) Facts(ctx context.Context) (Facts, diag.List) {
	version, err := c.client.ServerVersion(ctx)
	if err != nil {
		return Facts{}, connectionFailed(err)
	}
	hasKRO, err := c.client.Serves(ctx, rgds.APIVersion, rgds.Kind)
	if err != nil {
		return Facts{}, connectionFailed(err)
	}
	return Facts{ServerVersion: version, HasKRO: hasKRO}, nil
}
