package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine/cache"
)

// The bounds of a download. Flux's manifest is about half a megabyte.
const (
	downloadTimeout = time.Minute
	largestManifest = 16 << 20
	mostRedirects   = 10
)

// manifest is the text of Flux's manifest.
type manifest struct {
	content []byte
	// downloadedFrom is empty unless the text has just come over the network.
	downloadedFrom string
}

// fluxManifest gets the manifest from the options, the cache or the network.
// Whether it is the right one is for package bootstrap to say.
func fluxManifest(ctx context.Context, options *bootstrap.Options, lastChecksum string) (manifest, diag.List) {
	if options.URL == "" {
		return manifest{content: []byte(options.Manifest)}, nil
	}
	if content := cached(options.URL, cmp.Or(options.Checksum, lastChecksum)); content != nil {
		return manifest{content: content}, nil
	}
	content, err := download(ctx, options)
	if err != nil {
		return manifest{}, diag.List{diag.Errorf(diag.ManifestUnavailable, "cannot get %s: %s", withoutCredentials(options.URL), err).
			At(options.Origin).Fix("Check the version and the network, or give the manifest's text as %s.", diag.Option(bootstrap.ManifestArgument))}
	}
	return manifest{content: content, downloadedFrom: options.URL}, nil
}

func download(ctx context.Context, options *bootstrap.Options) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, options.URL, nil)
	if err != nil {
		return nil, withoutAddress(err)
	}
	client := http.Client{Timeout: downloadTimeout, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		switch {
		case len(earlier) > mostRedirects:
			return fmt.Errorf("it redirects more than %d times", mostRedirects)
		case options.Checksum == "" && !bootstrap.IsProtected(next.URL.String()):
			return errors.New("it redirects to plain HTTP, which needs a checksum of the manifest")
		default:
			return nil
		}
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, withoutAddress(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, largestManifest+1))
	if len(content) > largestManifest {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", largestManifest>>20)
	}
	return content, err
}

// withoutAddress drops the URL from an error, as its query may hold a signature.
func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

func withoutCredentials(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "the manifest"
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}).String()
}

// manifests holds each manifest under its address.
const manifests cache.Folder = "flux-v1"

// cached gives nil unless the cache has an intact copy with the checksum, or with any if that is empty.
func cached(address, checksum string) []byte {
	content := manifests.Read(address)
	if checksum != "" && checksum != bootstrap.Checksum(content) {
		return nil
	}
	return content
}

// keep puts a download in the cache.
func (m manifest) keep() {
	if m.downloadedFrom != "" {
		manifests.Write(m.downloadedFrom, m.content)
	}
}
