package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine/cache"
	"github.com/typekro/terraform-provider-typekro/internal/engine/download"
)

// The bounds of a download. Flux's manifest is about half a megabyte.
const (
	downloadTimeout = time.Minute
	maxManifestSize = 16 << 20
	maxRedirects    = 10
)

// manifest is the text of Flux's manifest.
type manifest struct {
	content []byte
	// downloadedFrom is empty unless the text has just come over the network.
	downloadedFrom string
}

// fluxManifest gets the manifest from the options, the cache or the network.
// Package bootstrap checks its content.
func fluxManifest(ctx context.Context, options *bootstrap.Options, lastChecksum string) (manifest, diag.List) {
	if options.URL == "" {
		return manifest{content: []byte(options.Manifest)}, nil
	}
	if content := cachedManifest(options.URL, cmp.Or(options.Checksum, lastChecksum)); content != nil {
		return manifest{content: content}, nil
	}
	content, err := downloadManifest(ctx, options)
	if err != nil {
		shown := "the manifest"
		if address, err := url.Parse(options.URL); err == nil {
			shown = download.Redacted(address)
		}
		return manifest{}, diag.List{diag.Errorf(diag.ManifestUnavailable, "cannot get %s: %s", shown, err).
			At(options.Origin).Fix("Check the version and the network, or give the manifest's text as %s.", diag.Option(bootstrap.ManifestArgument))}
	}
	return manifest{content: content, downloadedFrom: options.URL}, nil
}

func downloadManifest(ctx context.Context, options *bootstrap.Options) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, options.URL, nil)
	if err != nil {
		return nil, download.WithoutURL(err)
	}
	client := http.Client{Timeout: downloadTimeout, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		switch {
		case len(earlier) > maxRedirects:
			return fmt.Errorf("it redirects more than %d times", maxRedirects)
		case options.Checksum == "" && !bootstrap.IsProtected(next.URL.String()):
			return errors.New("it redirects to plain HTTP, which needs a checksum of the manifest")
		default:
			return nil
		}
	}}
	return download.Get(&client, request, maxManifestSize)
}

// manifests holds each manifest under its address.
const manifests cache.Folder = "flux-v1"

// cachedManifest gives nil unless the cache has an intact copy with the checksum, or with any if that is empty.
func cachedManifest(address, checksum string) []byte {
	content := manifests.Read(address)
	if checksum != "" && checksum != bootstrap.Checksum(content) {
		return nil
	}
	return content
}

// cache stores a manifest that has just been downloaded.
func (m manifest) cache() {
	if m.downloadedFrom != "" {
		manifests.Write(m.downloadedFrom, m.content)
	}
}
