package repository

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func TestAFailedDownloadDoesNotShowTheSignatureOfItsURL(t *testing.T) {
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData", "XDG_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(t.TempDir(), "none"))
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
