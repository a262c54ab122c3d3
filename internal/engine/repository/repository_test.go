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
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(t.TempDir(), "none"))
	const signature = "canary-signature"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/index.yaml" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, "entries: {demo: [{version: 1.0.0, urls: ['demo-1.0.0.tgz?sig=%s']}]}", signature)
	}))
	defer server.Close()

	_, err := Get(Chart{Repository: server.URL, Name: "demo", Version: "1.0.0"})
	if text := fmt.Sprint(err); !diag.From(err, "").Has(diag.FileNotFound) || !strings.Contains(text, "demo-1.0.0.tgz") || strings.Contains(text, signature) {
		t.Errorf("want %s, with the file and without the signature: %v", diag.FileNotFound, err)
	}
}
