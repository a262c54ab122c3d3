package engine_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func digestOf(t *testing.T, content io.Reader) string {
	t.Helper()
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// privateServer serves a folder under /charts to one user, and an OCI registry to whoever has that user's token.
func privateServer(t *testing.T, folder string) *httptest.Server {
	t.Helper()
	files, charts := http.StripPrefix("/charts", http.FileServer(http.Dir(folder))), registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	withPassword := func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if user, password, _ := r.BasicAuth(); user != "me" || password != "letmein" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			next(w, r)
		}
	}
	routes := http.NewServeMux()
	routes.Handle("/charts/", withPassword(files.ServeHTTP))
	routes.Handle("/token", withPassword(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"token": "granted"}`) }))
	routes.HandleFunc("/v2/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer granted" {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="test"`, r.Host))
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		charts.ServeHTTP(w, r)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server
}

func manifestDigest(t *testing.T, url string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	request.Header.Set("Authorization", "Bearer granted")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return digestOf(t, response.Body)
}

func TestChartsThatHelmPublishesAreDownloadedWithItsLoginsAndThenCached(t *testing.T) {
	dir := writeTree(t, tree{
		"demo/Chart.yaml":           chartYAML,
		"demo/charts/sub-1.0.0.tgz": archiveOf(tree{"Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "templates/one.yaml": configMapWith("a: b")}),
	})
	server := privateServer(t, filepath.Join(dir, "public"))
	host := server.Listener.Addr().String()
	repositories, logins := filepath.Join(dir, "repositories.yaml"), filepath.Join(dir, "logins.json")
	helmIn(t, dir, "package", "demo", "--destination", "public")
	helmIn(t, dir, "repo", "index", "public")
	helmIn(t, dir, "repo", "add", "private", server.URL+"/charts/", "--username", "me", "--password", "letmein", "--repository-config", repositories)
	helmIn(t, dir, "registry", "login", host, "--username", "me", "--password", "letmein", "--plain-http", "--registry-config", logins)
	helmIn(t, dir, "push", "public/demo-1.2.3.tgz", "oci://"+host+"/team", "--plain-http", "--registry-config", logins)
	archive, err := os.Open(filepath.Join(dir, "public", "demo-1.2.3.tgz"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	archiveDigest := digestOf(t, archive)

	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData", "DOCKER_CONFIG"} {
		t.Setenv(variable, dir)
	}
	entry := func(repository, version, digest string) string {
		return fmt.Sprintf("resources: {app: {chart: {repository: %q, name: demo, version: %s, digest: %s}}}", repository, version, digest)
	}
	mustFail := func(code diag.Code, keys string) {
		t.Helper()
		if _, problems := loadIn(dir, keys); !problems.Has(code) {
			t.Errorf("%s: want %s, got %v", keys, code, problems)
		}
	}
	index, oci := server.URL+"/charts", "oci://"+host+"/team"
	pinned := entry(oci, "1.2.3", manifestDigest(t, server.URL+"/v2/team/demo/manifests/1.2.3"))
	for _, repository := range []string{index, oci} {
		t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(dir, "none"))
		t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(dir, "none"))
		mustFail(diag.FileNotFound, entry(repository, "1.2.3", "null"))
		t.Setenv("HELM_REPOSITORY_CONFIG", repositories)
		t.Setenv("HELM_REGISTRY_CONFIG", logins)
		mustFail(diag.FileNotFound, entry(repository, "9.9.9", "null"))
		mustPlanIn(t, dir, entry(repository, "1.2.3", "null"))
		mustFail(diag.InvalidChart, entry(repository, "1.2.3", fmt.Sprintf("sha256:%064d", 0)))
	}
	mustPlanIn(t, dir, pinned)

	server.Close()
	for _, keys := range []string{pinned, entry(oci, "1.2.3", "null"), entry(index, "1.2.3", archiveDigest)} {
		if got := previewed(t, mustPlanIn(t, dir, keys), "appConfigMapOne", "data.a"); got != "b" {
			t.Errorf("%s from the cache: %v", keys, got)
		}
	}
}
