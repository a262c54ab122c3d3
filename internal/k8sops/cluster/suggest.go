package cluster

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// SuggestKind returns the served kind that was probably meant by one that is not:
// the same in another version, or one whose group or name is spelt nearly alike.
func (c *Client) SuggestKind(ctx context.Context, given schema.GroupVersionKind) (Resource, bool) {
	versions, err := c.servedVersions(ctx, anyTime)
	if err != nil {
		return Resource{}, false
	}
	group, _ := diag.Nearest(given.Group, slices.Collect(maps.Keys(versions)))
	byKind := map[string]Resource{}
	for _, apiVersion := range slices.Backward(versions[group]) { // so that the preferred version wins
		resources, _ := c.resourcesOf(ctx, apiVersion, anyTime) // A version that cannot be read offers nothing.
		for _, resource := range resources {
			byKind[resource.Kind] = resource
		}
	}
	kind, found := diag.Nearest(given.Kind, slices.Collect(maps.Keys(byKind)))
	return byKind[kind], found
}
