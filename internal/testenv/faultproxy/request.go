package faultproxy

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

// Request is a request that reached the proxy. Unlike in the audit log, a create has its Name.
type Request struct {
	cluster.Request

	Token string
	Body  []byte
	// Faulted is set if a rule took the request.
	Faulted bool
}

// String gives the verb and the URI, and neither token nor body.
func (r Request) String() string { return r.Verb + " " + r.URI }

var paths = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// describe reads a request as the API server would, and leaves its body to be read again.
func describe(r *http.Request) (Request, error) {
	info, err := paths.NewRequestInfo(r)
	if err != nil {
		return Request{}, err
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Request{}, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	var object struct{ Metadata struct{ Name string } }
	if info.Name == "" && json.Unmarshal(body, &object) == nil {
		info.Name = object.Metadata.Name
	}
	return Request{
		Request: cluster.Request{
			Verb: info.Verb, URI: r.RequestURI, UserAgent: r.UserAgent(),
			Resource: info.Resource, Subresource: info.Subresource, Namespace: info.Namespace, Name: info.Name,
		},
		Token: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
		Body:  body,
	}, nil
}

// Match picks requests.
type Match func(Request) bool

// Writes matches requests for a change that are not dry runs.
func Writes(r Request) bool { return r.IsWrite() }

// Verb matches any of Kubernetes' verbs, such as "watch" or "patch".
func Verb(verbs ...string) Match {
	return func(r Request) bool { return slices.Contains(verbs, r.Verb) }
}

// Resource matches a resource, such as "configmaps".
func Resource(resource string) Match { return func(r Request) bool { return r.Resource == resource } }

// Named matches requests for objects of that name.
func Named(name string) Match { return func(r Request) bool { return r.Name == name } }

// Token matches requests that have the token. With [Unauthorized], it expires.
func Token(token string) Match { return func(r Request) bool { return r.Token == token } }

// All matches what each of the filters does.
func All(filters ...Match) Match {
	return func(r Request) bool {
		return !slices.ContainsFunc(filters, func(match Match) bool { return !match(r) })
	}
}
