package cluster

import (
	"context"
	"path"
	"slices"
	"strings"
)

// HasAPI reports whether the cluster is known to serve GROUP/VERSION or GROUP/VERSION/KIND, as Helm's capabilities name them.
func (c *Client) HasAPI(ctx context.Context, name string) bool {
	apiVersion, kind := path.Dir(name), path.Base(name)
	if kind == strings.ToLower(kind) {
		apiVersion, kind = name, ""
	}
	resources, _ := c.resourcesOf(failFast(ctx), apiVersion, anyTime)
	return slices.ContainsFunc(resources, func(r Resource) bool { return kind == "" || r.Kind == kind })
}
