// Package fluxtest stands in for Flux, whose controllers are too slow to build for most tests:
// it has install manifests, a server for them, and what helm-controller would
// report on a release.
package fluxtest

import (
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

// Variable names a file with Flux's real install manifest.
const Variable = "TYPEKRO_TEST_FLUX_MANIFEST"

// Manifest is a small manifest in the shape of Flux's.
//
//go:embed install.yaml
var Manifest string

// Manifests returns Manifest, and after it the real one if Variable is set.
func Manifests(t testing.TB) []string {
	t.Helper()
	path := os.Getenv(Variable)
	if path == "" {
		return []string{Manifest}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return []string{Manifest, string(text)}
}

// Server serves a manifest on loopback.
type Server struct {
	// URL is the manifest's address.
	URL string
	// Downloads counts the requests.
	Downloads atomic.Int32

	manifest atomic.Pointer[string]
}

// Serve starts a server, which ends with the test.
func Serve(t testing.TB, manifest string) *Server {
	s := &Server{}
	s.Replace(manifest)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		s.Downloads.Add(1)
		_, _ = io.WriteString(w, *s.manifest.Load())
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/install.yaml"
	return s
}

// Replace changes what the server serves.
func (s *Server) Replace(manifest string) { s.manifest.Store(&manifest) }

// Condition is one condition of a release.
type Condition struct{ Type, Status, Reason string }

// What helm-controller reports.
var (
	Working   = []Condition{{"Ready", "Unknown", "Progressing"}, {"Reconciling", "True", "Progressing"}}
	Retrying  = []Condition{{"Ready", "False", "InstallFailed"}, {"Reconciling", "True", "ProgressingWithRetry"}}
	GaveUp    = []Condition{{"Ready", "False", "InstallFailed"}, {"Stalled", "True", "RetriesExceeded"}}
	Succeeded = []Condition{{"Ready", "True", "InstallSucceeded"}}
)

// Status returns, as YAML, the status of a release that has these conditions at a generation.
func Status(generation int64, conditions []Condition) string {
	var status strings.Builder
	fmt.Fprintf(&status, "observedGeneration: %d\nconditions:\n", generation)
	for _, c := range conditions {
		fmt.Fprintf(&status, "- {type: %s, status: %q, reason: %s, message: as the test says, observedGeneration: %d, lastTransitionTime: '2026-01-01T00:00:00Z'}\n",
			c.Type, c.Status, c.Reason, generation)
	}
	return status.String()
}
