package repository

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// withoutLogins keeps a test from the user's cache and logins. It gives the path of Helm's file of repositories.
func withoutLogins(t *testing.T) string {
	t.Helper()
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData", "XDG_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(variable, t.TempDir())
	}
	path := filepath.Join(t.TempDir(), "repositories.yaml")
	t.Setenv("HELM_REPOSITORY_CONFIG", path)
	return path
}

func TestARepositoryIsReadAsHelmReadsIt(t *testing.T) {
	var archive bytes.Buffer
	if err := gzip.NewWriter(&archive).Close(); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/index.yaml" {
			fmt.Fprint(w, "entries: {demo: [{version: 1.0.0, urls: [demo.tgz]}]}")
			return
		}
		w.Header().Set("Content-Encoding", "gzip") // as some object stores do for a .tgz
		_, _ = w.Write(archive.Bytes())
	}))
	defer server.Close()
	config := withoutLogins(t)
	for _, insecure := range []bool{false, true} {
		if err := os.WriteFile(config, fmt.Appendf(nil, "repositories: [{url: %q, insecure_skip_tls_verify: %v}]", server.URL, insecure), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := fromIndex(t.Context(), Chart{Repository: server.URL, Name: "demo", Version: "1.0.0"})
		if bytes.Equal(got.archive, archive.Bytes()) != insecure {
			t.Errorf("with insecure_skip_tls_verify: %v, the archive is %q: %v", insecure, got.archive, err)
		}
	}
}

func TestAFailedDownloadDoesNotShowTheSignatureOfItsURL(t *testing.T) {
	withoutLogins(t)
	const signature = "canary-signature"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case path == "/index.yaml":
			fmt.Fprintf(w, "entries: {demo: [{version: 1.0.0, urls: ['demo-1.0.0.tgz?sig=%s']}]}", signature)
		case strings.HasPrefix(path, "/v2/demo/"):
			http.Redirect(w, r, "/demo-1.0.0.tgz?sig="+signature, http.StatusTemporaryRedirect)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()

	for _, repository := range []string{server.URL, strings.Replace(server.URL, "http", "oci", 1)} {
		_, err := Get(Chart{Repository: repository, Name: "demo", Version: "1.0.0"})
		if text := fmt.Sprint(err); !diag.From(err, "").Has(diag.FileNotFound) || !strings.Contains(text, "demo-1.0.0.tgz") || strings.Contains(text, signature) {
			t.Errorf("want %s, with the file and without the signature: %v", diag.FileNotFound, err)
		}
	}
}
