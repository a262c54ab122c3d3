package repository

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/helmpath"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/typekro/terraform-provider-typekro/internal/chart"
)

// chartLayers are the media types of a chart's archive: today's, and that of early versions of Helm 3.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

func fromRegistry(ctx context.Context, c Chart) (fetched, error) {
	return pull(ctx, strings.TrimPrefix(c.Repository, "oci://")+"/"+c.Name, c.Version)
}

func pull(ctx context.Context, name, version string) (fetched, error) {
	repository, err := remote.NewRepository(name)
	if err != nil {
		return fetched{}, err
	}
	logins, err := registryLogins()
	if err != nil {
		return fetched{}, err
	}
	repository.Client = &auth.Client{Client: retry.DefaultClient, Cache: auth.NewCache(), Credential: credentials.Credential(logins)}
	repository.PlainHTTP = servesPlainHTTP(ctx, repository)
	// A tag cannot hold the + of a version.
	described, data, err := oras.FetchBytes(ctx, repository, strings.ReplaceAll(version, "+", "_"), oras.DefaultFetchBytesOptions)
	if err != nil {
		return fetched{}, err
	}
	var manifest ocispec.Manifest
	err = json.Unmarshal(data, &manifest)
	layer := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return slices.Contains(chartLayers, layer.MediaType) })
	switch {
	case err != nil || layer < 0:
		return fetched{}, errors.New("that tag is not a Helm chart")
	case manifest.Layers[layer].Size > chart.MaxArchive:
		return fetched{}, chart.TooLarge()
	}
	archive, err := content.FetchAll(ctx, repository, manifest.Layers[layer])
	return fetched{archive, described.Digest.String()}, err
}

// servesPlainHTTP allows a registry without TLS only on this machine, as Docker does.
func servesPlainHTTP(ctx context.Context, repository *remote.Repository) bool {
	host := (&url.URL{Host: repository.Reference.Registry}).Hostname()
	if host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return false
	}
	registry := remote.Registry{RepositoryOptions: remote.RepositoryOptions{Reference: repository.Reference, Client: &auth.Client{}}}
	return errors.Is(registry.Ping(ctx), http.ErrSchemeMismatch)
}

// registryLogins are those of helm registry login, and then those of docker login.
func registryLogins() (credentials.Store, error) {
	path := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json"))
	helm, err := credentials.NewStore(path, credentials.StoreOptions{})
	if err != nil {
		return nil, err
	}
	docker, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return helm, nil //nolint:nilerr // Docker need not be set up.
	}
	return credentials.NewStoreWithFallbacks(helm, docker), nil
}
