package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Resource is a kind as the server serves it in one version.
type Resource struct {
	APIVersion, Kind string
	// Plural is the resource's name in paths and in RBAC rules.
	Plural     string
	Namespaced bool
	Listable   bool
}

// Group is the API group, which is empty for the core group.
func (r Resource) Group() string { return groupOf(r.APIVersion) }

// String gives the name that kubectl and RBAC use, such as "deployments.apps".
func (r Resource) String() string {
	return schema.GroupResource{Group: r.Group(), Resource: r.Plural}.String()
}

func (r Resource) holdsSecrets() bool { return r.String() == "secrets" }

func groupOf(apiVersion string) string {
	if group, _, ok := strings.Cut(apiVersion, "/"); ok {
		return group
	}
	return ""
}

// discovery holds what the server said that it serves. Each group version is
// asked for by itself, so a dead aggregated API troubles only its own users.
type discovery struct {
	// versions holds the served versions by group, the preferred one first.
	versions  memo[map[string][]string]
	resources memos[[]Resource]
}

// Resolve finds the resource that serves a kind in exactly this version. It
// fails with KindNotServed only on a fresh answer of the server.
func (c *Client) Resolve(ctx context.Context, apiVersion, kind string) (Resource, error) {
	if resource, ok := alwaysServed(apiVersion, kind); ok {
		return resource, nil
	}
	asked := now()
	resource, err := c.resolve(ctx, apiVersion, kind, anyTime)
	if Is(err, KindNotServed) {
		return c.resolve(ctx, apiVersion, kind, asked)
	}
	return resource, err
}

// alwaysServed saves the round trips of discovery for the kinds that every cluster has.
func alwaysServed(apiVersion, kind string) (Resource, bool) {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	scope, builtIn := kinds.Scope(gvk.GroupKind())
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	resource := Resource{APIVersion: apiVersion, Kind: kind, Plural: plural.Resource, Namespaced: scope == policy.Namespaced, Listable: kind != "Binding"}
	return resource, builtIn && (apiVersion == "v1" || apiVersion == "apps/v1")
}

// Serves reports whether the server serves a kind in this version. An error
// means that there was no answer; false means that the answer was no.
func (c *Client) Serves(ctx context.Context, apiVersion, kind string) (bool, error) {
	_, err := c.resolve(ctx, apiVersion, kind, now())
	if Is(err, KindNotServed) {
		return false, nil
	}
	return err == nil, err
}

func (c *Client) resolve(ctx context.Context, apiVersion, kind string, since moment) (Resource, error) {
	resources, err := c.resourcesOf(ctx, apiVersion, since)
	if err != nil {
		return Resource{}, err
	}
	if i := slices.IndexFunc(resources, func(r Resource) bool { return r.Kind == kind }); i >= 0 {
		return resources[i], nil
	}
	return Resource{}, &Error{Reason: KindNotServed, Verb: "use", Resource: "kind " + kind,
		Message: "the cluster does not serve it in " + apiVersion}
}

// ResolveAnyVersion is like Resolve, but falls back to another version of the group.
func (c *Client) ResolveAnyVersion(ctx context.Context, apiVersion, kind string) (Resource, error) {
	asked := now()
	resource, notServed := c.Resolve(ctx, apiVersion, kind)
	if !Is(notServed, KindNotServed) {
		return resource, notServed
	}
	versions, err := c.servedVersions(ctx, asked)
	if err != nil {
		return Resource{}, err
	}
	for _, other := range versions[groupOf(apiVersion)] {
		if resource, err := c.resolve(ctx, other, kind, asked); !Is(err, KindNotServed) {
			return resource, err
		}
	}
	return Resource{}, notServed
}

var validAPIVersion = regexp.MustCompile(`^([a-zA-Z0-9][a-zA-Z0-9.-]*/)?[a-zA-Z0-9][a-zA-Z0-9-]*$`)

func apiPath(apiVersion string) string {
	if groupOf(apiVersion) == "" {
		return "/api/" + url.PathEscape(apiVersion)
	}
	return "/apis/" + apiVersion
}

// resourcesOf lists what a group version serves: nothing, if it is not there.
func (c *Client) resourcesOf(ctx context.Context, apiVersion string, since moment) ([]Resource, error) {
	return c.discovery.resources.of(apiVersion).get(ctx, since, func() ([]Resource, error) {
		r := &request{method: http.MethodGet, path: apiPath(apiVersion), verb: "discover", resource: "the API " + apiVersion}
		if !validAPIVersion.MatchString(apiVersion) {
			return nil, r.failed(Invalid, fmt.Sprintf("%q is not an apiVersion; write GROUP/VERSION, or v1", apiVersion))
		}
		r.mayBeAggregated = strings.Contains(groupOf(apiVersion), ".")
		// Anything on the way can say 404. Only the list of groups proves absence.
		r.explain404 = func(ctx context.Context) error {
			versions, err := c.servedVersions(ctx, now())
			if err == nil && !slices.Contains(versions[groupOf(apiVersion)], apiVersion) {
				return r.failed(KindNotServed, "the cluster does not serve it")
			}
			return err
		}
		var list metav1.APIResourceList
		if err := c.fetch(ctx, r, &list); Is(err, KindNotServed) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if list.GroupVersion == "" {
			return nil, r.unexpectedResponse()
		}
		return topLevelResources(apiVersion, list.APIResources), nil
	})
}

func topLevelResources(apiVersion string, served []metav1.APIResource) []Resource {
	var resources []Resource
	for _, r := range served {
		if !strings.Contains(r.Name, "/") {
			resources = append(resources, Resource{
				APIVersion: apiVersion, Kind: r.Kind, Plural: r.Name,
				Namespaced: r.Namespaced, Listable: slices.Contains(r.Verbs, "list"),
			})
		}
	}
	return resources
}

func (c *Client) servedVersions(ctx context.Context, since moment) (map[string][]string, error) {
	return c.discovery.versions.get(ctx, since, func() (map[string][]string, error) {
		r := &request{method: http.MethodGet, path: "/apis", verb: "discover", resource: "the API groups"}
		var list metav1.APIGroupList
		if err := c.fetch(ctx, r, &list); err != nil {
			return nil, err
		}
		if len(list.Groups) == 0 {
			return nil, r.unexpectedResponse()
		}
		versions := map[string][]string{"": {"v1"}}
		for _, group := range list.Groups {
			for _, version := range group.Versions { // in order of preference
				versions[group.Name] = append(versions[group.Name], version.GroupVersion)
			}
		}
		return versions, nil
	})
}

// fetch sends a request and decodes its answer.
func (c *Client) fetch(ctx context.Context, r *request, into any) error {
	answer, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	if json.Unmarshal(answer.body, into) != nil {
		return r.unexpectedResponse()
	}
	return nil
}
