package repository

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/helmpath"

	"github.com/typekro/terraform-provider-typekro/internal/chart"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine/download"
)

const maxIndex = 128 << 20

type indexEntry struct {
	Version string   `yaml:"version"`
	URLs    []string `yaml:"urls"`
	Digest  string   `yaml:"digest"`
}

// fromIndex downloads from a repository that has an index.yaml.
func fromIndex(ctx context.Context, c Chart) (fetched, error) {
	base, err := url.Parse(c.Repository + "/")
	if err != nil {
		return fetched{}, err
	}
	client, err := newIndexClient(base)
	if err != nil {
		return fetched{}, err
	}
	defer client.http.CloseIdleConnections()
	entry, err := client.find(ctx, c)
	if err != nil {
		return fetched{}, err
	}
	location, err := base.Parse(entry.URLs[0])
	if err != nil {
		return fetched{}, download.WithoutURL(err)
	}
	if location.Scheme == "oci" {
		name, _, _ := strings.Cut(location.Path, ":")
		return pull(ctx, location.Host+name, entry.Version)
	}
	archive, err := client.get(ctx, location, chart.MaxArchive)
	if listed := "sha256:" + strings.TrimPrefix(entry.Digest, "sha256:"); err == nil && entry.Digest != "" && listed != digestOf(archive) {
		err = diag.Errorf(diag.InvalidChart, "the archive of %s does not have the digest that the repository's index gives", c).Fix("Try again, or tell the repository's owner.")
	}
	return fetched{archive: archive}, err
}

// login is an entry of the file that helm repo add writes.
type login struct {
	URL      string `yaml:"url"`
	Username string `yaml:"username"`
	Password string `yaml:"password"`
	CAFile   string `yaml:"caFile"`
	CertFile string `yaml:"certFile"`
	KeyFile  string `yaml:"keyFile"`
	Insecure bool   `yaml:"insecure_skip_tls_verify"`
	// PassToAll sends the password to other hosts than the repository's, too.
	PassToAll bool `yaml:"pass_credentials_all"`
}

type indexClient struct {
	base  *url.URL
	login login
	http  *http.Client
}

func newIndexClient(base *url.URL) (*indexClient, error) {
	var file struct {
		Repositories []login `yaml:"repositories"`
	}
	path := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	data, err := os.ReadFile(path)
	if err == nil && yaml.Unmarshal(data, &file) != nil {
		return nil, fmt.Errorf("%s is not valid YAML", path) // The parser's message could quote a password.
	}
	client := &indexClient{base: base}
	for _, entry := range file.Repositories {
		if strings.TrimRight(entry.URL, "/")+"/" == base.String() {
			client.login = entry
		}
	}
	config, err := client.login.tlsConfig()
	// Some servers give an archive a Content-Encoding of gzip, and Go would then unpack it.
	client.http = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableCompression: true}}
	return client, err
}

func (l login) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: l.Insecure} //nolint:gosec // The user has told Helm so.
	if l.CAFile != "" {
		authorities, err := os.ReadFile(l.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(authorities)
	}
	if l.CertFile == "" {
		return config, nil
	}
	certificate, err := tls.LoadX509KeyPair(l.CertFile, l.KeyFile)
	config.Certificates = []tls.Certificate{certificate}
	return config, err
}

func (c *indexClient) find(ctx context.Context, wanted Chart) (indexEntry, error) {
	data, err := c.get(ctx, c.base.JoinPath("index.yaml"), maxIndex)
	if err != nil {
		return indexEntry{}, err
	}
	var index struct {
		Entries map[string][]indexEntry `yaml:"entries"`
	}
	if yaml.Unmarshal(data, &index) != nil || index.Entries == nil {
		return indexEntry{}, errors.New("its index.yaml is not that of a chart repository")
	}
	var versions []string
	for _, entry := range index.Entries[wanted.Name] {
		if strings.TrimPrefix(entry.Version, "v") == strings.TrimPrefix(wanted.Version, "v") && len(entry.URLs) > 0 {
			return entry, nil
		}
		versions = append(versions, entry.Version)
	}
	if len(versions) == 0 {
		return indexEntry{}, errors.New("the repository has no chart of that name")
	}
	return indexEntry{}, fmt.Errorf("the repository does not have that version; its list starts with %s", diag.Quoted(versions[:min(len(versions), 3)]))
}

func (c *indexClient) get(ctx context.Context, location *url.URL, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, err
	}
	if c.login.Username != "" && (c.login.PassToAll || location.Scheme == c.base.Scheme && location.Host == c.base.Host) {
		request.SetBasicAuth(c.login.Username, c.login.Password)
	}
	data, err := download.Get(c.http, request, limit)
	switch {
	case errors.Is(err, download.ErrTooLarge):
		return nil, diag.Errorf(diag.LimitExceeded, "cannot get %s: %s", download.Redacted(location), err).
			Fix("Check the repository's URL, or download the chart and use path.")
	case err != nil:
		return nil, fmt.Errorf("%s: %w", download.Redacted(location), err)
	}
	return data, nil
}
