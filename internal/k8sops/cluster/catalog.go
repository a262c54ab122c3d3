package cluster

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// NamespacedKinds lists, without the cache, each namespaced kind that can be listed, in one
// of its versions, leaving out the groups named. If some groups do not answer it
// returns the kinds of the others, and an error that names each.
func (c *Client) NamespacedKinds(ctx context.Context, exceptGroups ...string) ([]Resource, error) {
	asked := now()
	versions, err := c.servedVersions(ctx, asked)
	if err != nil {
		return nil, err
	}
	groups := slices.DeleteFunc(slices.Sorted(maps.Keys(versions)), func(group string) bool {
		return slices.Contains(exceptGroups, group)
	})
	ctx = failFast(ctx) // an aggregated API can be down for good
	kinds, failures := make([][]Resource, len(groups)), make([]error, len(groups))
	var asking sync.WaitGroup
	for i, group := range groups {
		asking.Go(func() { kinds[i], failures[i] = c.namespacedKindsOf(ctx, versions[group], asked) })
	}
	asking.Wait()
	return slices.Concat(kinds...), errors.Join(failures...)
}

func (c *Client) namespacedKindsOf(ctx context.Context, apiVersions []string, since moment) ([]Resource, error) {
	var kinds []Resource
	for _, apiVersion := range apiVersions {
		resources, err := c.resourcesOf(ctx, apiVersion, since)
		if err != nil {
			return kinds, err
		}
		for _, r := range resources {
			if r.Namespaced && r.Listable && !slices.ContainsFunc(kinds, func(k Resource) bool { return k.Kind == r.Kind }) {
				kinds = append(kinds, r)
			}
		}
	}
	return kinds, nil
}

// schemaDocument is the part that we use of a group version's OpenAPI document.
type schemaDocument struct {
	Components struct {
		Schemas map[string]*spec.Schema `json:"schemas"`
	} `json:"components"`
}

// Schema gives the OpenAPI schema of a kind, with its references resolved. The
// caller must not change it. The server publishes a new kind's schema a moment
// after it serves the kind; until then the error is transient.
func (c *Client) Schema(ctx context.Context, apiVersion, kind string) (*spec.Schema, error) {
	asked := now()
	if _, err := c.Resolve(ctx, apiVersion, kind); err != nil {
		return nil, err
	}
	r := &request{method: http.MethodGet, path: "/openapi/v3" + apiPath(apiVersion), verb: "read", resource: "the schemas of " + apiVersion}
	for _, since := range []moment{anyTime, asked} {
		document, err := c.schemas.of(apiVersion).get(ctx, since, func() (*schemaDocument, error) {
			document := &schemaDocument{}
			return document, c.fetch(ctx, r, document)
		})
		if err != nil {
			return nil, err
		}
		if name := document.nameOf(schema.FromAPIVersionAndKind(apiVersion, kind)); name != "" {
			return resolver.PopulateRefs(document.lookUp, schemaRefPrefix+name)
		}
	}
	return nil, r.failed(Unavailable, "the cluster has not published a schema for "+kind)
}

const schemaRefPrefix = "#/components/schemas/"

func (d *schemaDocument) lookUp(ref string) (*spec.Schema, bool) {
	found, ok := d.Components.Schemas[ref[min(len(ref), len(schemaRefPrefix)):]]
	return found, ok
}

func (d *schemaDocument) nameOf(kind schema.GroupVersionKind) string {
	for name, candidate := range d.Components.Schemas {
		var kinds []schema.GroupVersionKind
		if candidate.Extensions.GetObject("x-kubernetes-group-version-kind", &kinds) == nil && slices.Contains(kinds, kind) {
			return name
		}
	}
	return ""
}
