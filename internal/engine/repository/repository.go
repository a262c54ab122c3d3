// Package repository downloads charts from HTTP repositories and OCI registries, into a cache.
package repository

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/typekro/terraform-provider-typekro/internal/chart"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine/cache"
	"github.com/typekro/terraform-provider-typekro/internal/engine/download"
)

// downloadTimeout bounds all requests for one chart.
const downloadTimeout = 2 * time.Minute

// archives holds each chart under its String.
const archives cache.Folder = "charts-v1"

// IsCached reports whether Get needs no network for the chart whose String is key.
func IsCached(key string) bool { return archives.Read(key) != nil }

// Chart names a chart. Digest may be empty.
type Chart struct{ Repository, Name, Version, Digest string }

// String names the chart as file_digests and the cache do.
func (c Chart) String() string {
	return strings.TrimSuffix(c.Repository+"/"+c.Name+":"+c.Version+"@"+c.Digest, "@")
}

// fetched is an archive, with the digest of the manifest that named it, if any.
type fetched struct {
	archive        []byte
	manifestDigest string
}

var (
	digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
	namePattern   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
)

// Get returns a chart, and uses the network only if the cache lacks it. Its errors are diagnostics.
func Get(c Chart) (*chart.Package, error) {
	err := c.check()
	if err != nil {
		return nil, err
	}
	if archive := c.cached(); archive != nil {
		return chart.FromArchive(archive)
	}
	ctx, cancel := context.WithTimeout(context.Background(), downloadTimeout)
	defer cancel()
	fetch := fromIndex
	if strings.HasPrefix(c.Repository, "oci://") {
		fetch = fromRegistry
	}
	got, err := fetch(ctx, c)
	if problem, isDiagnostic := errors.AsType[diag.Diagnostic](err); isDiagnostic {
		return nil, problem
	}
	if err != nil {
		// Like a missing file, this must not stop a refresh or a destroy.
		return nil, diag.Errorf(diag.FileNotFound, "cannot download the chart %s: %s", c, download.WithoutQueries(err.Error())).
			Fix("Check the repository, the name and the version. For a private one, log in with helm repo add or helm registry login.")
	}
	if actual := digestOf(got.archive); c.Digest != "" && c.Digest != actual && c.Digest != got.manifestDigest {
		return nil, diag.Errorf(diag.InvalidChart, "the chart %s has the digest %s", c, cmp.Or(got.manifestDigest, actual)).
			Fix("Its content is not what digest names. Find out why before you change that.")
	}
	loaded, err := chart.FromArchive(got.archive)
	if err != nil {
		return nil, err
	}
	archives.Write(c.String(), got.archive)
	return loaded, nil
}

// cached gives the archive, or nil. An archive that was cached without a digest is used if it has the digest that is now given.
func (c Chart) cached() []byte {
	archive := archives.Read(c.String())
	if archive != nil || c.Digest == "" {
		return archive
	}
	archive = archives.Read(Chart{Repository: c.Repository, Name: c.Name, Version: c.Version}.String())
	if digestOf(archive) != c.Digest {
		return nil
	}
	archives.Write(c.String(), archive)
	return archive
}

func (c Chart) check() error {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(c.Version, "v"))
	switch {
	case err != nil:
		return diag.Errorf(diag.InvalidArgument, "%q is not an exact version", c.Version).Fix("Write one version, such as 1.2.3. A range could mean another chart at apply than in the plan.")
	case !namePattern.MatchString(c.Name):
		return diag.Errorf(diag.InvalidArgument, "%q is not the name of a chart", c.Name).Fix("Put all that comes before the last slash in repository.")
	case c.Digest != "" && !digestPattern.MatchString(c.Digest):
		return diag.Errorf(diag.InvalidArgument, "%q is not a digest", c.Digest).Fix("Write sha256: and 64 hexadecimal digits.")
	}
	return nil
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
