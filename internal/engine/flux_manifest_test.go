package engine

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/fluxtest"
)

func useEmptyCache(t *testing.T) {
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
}

func bootstrapRequest(t *testing.T, arguments map[string]any, guardVersion string) BootstrapRequest {
	t.Helper()
	options, problems := bootstrap.ReadOptions(expr.FromJSON(arguments))
	if options == nil {
		t.Fatal(problems)
	}
	return BootstrapRequest{Options: options, Host: policy.Standalone, Guard: expr.String(guardVersion)}
}

func TestAManifestIsDownloadedOnlyWhenTheCacheWillNotDo(t *testing.T) {
	useEmptyCache(t)
	first, second := fluxtest.Manifest, fluxtest.Manifest+"# changed\n"
	server := fluxtest.Serve(t, "<html>Please sign in</html>")
	sum := func(text string) string { return bootstrap.Checksum([]byte(text)) }
	cutShort := func() {
		if file, err := manifests.File(server.URL); err != nil || os.Truncate(file, 1000) != nil {
			t.Fatal("there is no cached file")
		}
	}
	for _, step := range []struct {
		name         string
		before       func()
		pinned, last string
		want         string
		refused      diag.Code
		downloads    int32
	}{
		{name: "an error page", refused: diag.InvalidText, downloads: 1},
		{name: "which was not kept", before: func() { server.Replace(first) }, want: first, downloads: 1},
		{name: "the cache hides a change", before: func() { server.Replace(second) }, want: first},
		{name: "a wrong checksum", pinned: sum("other"), refused: diag.ChecksumMismatch, downloads: 1},
		{name: "which left the cache alone", pinned: sum(first), want: first},
		{name: "another machine applied the change", last: sum(second), want: second, downloads: 1},
		{name: "a damaged cache", before: cutShort, want: second, downloads: 1},
	} {
		if step.before != nil {
			step.before()
		}
		request := bootstrapRequest(t, map[string]any{"flux_manifest_url": server.URL}, "")
		request.Options.Checksum, request.LastChecksum = step.pinned, step.last
		prepared, problems := new(Engine).Bootstrap(t.Context(), request)
		if step.refused != "" && (prepared != nil || !problems.Has(step.refused)) || step.refused == "" && (prepared == nil || prepared.Checksum != sum(step.want)) {
			t.Fatalf("%s: got %v, %v", step.name, prepared, problems)
		}
		if got := server.Downloads.Swap(0); got != step.downloads {
			t.Errorf("%s: %d downloads, want %d", step.name, got, step.downloads)
		}
	}
}

func TestADownloadIsBoundedAndKeepsCredentialsToItself(t *testing.T) {
	useEmptyCache(t)
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found":     http.NotFound,
		"redirects more":    func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.RequestURI, http.StatusFound) },
		"deadline exceeded": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"unexpected EOF":    func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") },
		"limit of 16 MiB": func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("#", 1<<16))
			}
		},
	} {
		server, limit := httptest.NewServer(handler), time.Minute
		if want == "deadline exceeded" {
			limit = 200 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		address := strings.Replace(server.URL, "//", "//user:hush@", 1) + "/install.yaml?signature=hush"
		_, problems := new(Engine).Bootstrap(ctx, bootstrapRequest(t, map[string]any{"flux_manifest_url": address}, ""))
		if !problems.Has(diag.ManifestUnavailable) || !strings.Contains(problems[0].Detail(), want) || strings.Contains(problems[0].Detail(), "hush") {
			t.Errorf("want %q, got %v", want, problems)
		}
		cancel()
		server.Close()
	}
}
