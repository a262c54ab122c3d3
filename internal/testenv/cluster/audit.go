package cluster

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"os"
	"slices"
	"testing"
)

const (
	auditPolicyFile = "audit-policy.yaml"
	auditLogFile    = "audit.log"

	// A request is logged once, before it is served, so whoever has the reply finds it in the log.
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete, Panic]
rules:
  - {level: None, users: [` + controlPlaneUser + `, "system:apiserver"]}
  - {level: Metadata}
`
)

// Request is a request that reached the API server.
type Request struct {
	// Verb is Kubernetes' own: get, list, watch, create, update, patch, delete or deletecollection.
	Verb, URI, UserAgent string
	// These are empty for discovery. Name is empty for a create too.
	Resource, Subresource, Namespace, Name string
}

// IsWrite reports whether the request asks for a change, and not as a dry run.
func (r Request) IsWrite() bool {
	if slices.Contains([]string{"get", "list", "watch"}, r.Verb) {
		return false
	}
	uri, err := url.ParseRequestURI(r.URI)
	return err != nil || !uri.Query().Has("dryRun")
}

// Audit returns what the named user sent while during ran, from the audit log.
func (c *Cluster) Audit(user string, during func()) ([]Request, error) {
	log, err := os.Open(c.path(auditLogFile))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if _, err := log.Seek(0, io.SeekEnd); err != nil {
		return nil, err
	}
	during()
	return readRequests(bufio.NewReader(log), user)
}

// Requests is [Cluster.Audit] for a test.
func (c *Cluster) Requests(t testing.TB, user string, during func()) []Request {
	t.Helper()
	requests, err := c.Audit(user, during)
	check(t, err)
	return requests
}

func readRequests(log *bufio.Reader, user string) ([]Request, error) {
	var requests []Request
	for {
		// Others write meanwhile, so the first and the last line may be parts of their events.
		line, err := log.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return requests, nil
		}
		if err != nil {
			return nil, err
		}
		if !bytes.HasPrefix(line, []byte(`{"kind":"Event"`)) {
			continue
		}
		var event struct {
			Verb, RequestURI, UserAgent string
			User                        struct{ Username string }
			ObjectRef                   Request
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, err
		}
		if event.User.Username == user {
			request := event.ObjectRef
			request.Verb, request.URI, request.UserAgent = event.Verb, event.RequestURI, event.UserAgent
			requests = append(requests, request)
		}
	}
}
