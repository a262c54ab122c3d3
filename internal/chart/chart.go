// Package chart renders Helm charts with Helm's own engine. It reads no file and no
// network, and what it renders for a plan is a function of the chart and the request.
package chart

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// The limits of a chart, with its subcharts.
const (
	MaxArchive = 20 << 20
	MaxSize    = 100 << 20
	MaxFiles   = 10_000
)

// File is a file of a chart. Its name has forward slashes, and starts at the folder of Chart.yaml.
type File struct {
	Name string
	Data []byte
}

// Package is a chart that has been read. It is safe for concurrent use.
type Package struct {
	name, digest string
	files        []File
	// instrumented caches each template with its limits, by its name.
	instrumented sync.Map
}

var _ plan.ChartPackage = (*Package)(nil)

// Name is the name in Chart.yaml.
func (p *Package) Name() string { return p.name }

// Digest covers the chart's files, and is the same for a folder and an archive of it.
func (p *Package) Digest() string { return p.digest }

// FromArchive reads a chart that helm package has made.
func FromArchive(data []byte) (*Package, error) {
	files, err := unpack(data, "")
	if err != nil {
		return nil, err
	}
	return FromFiles(files)
}

// FromFiles reads a chart, and checks that it can be installed.
func FromFiles(files []File) (*Package, error) {
	files, err := withSubchartsUnpacked(files)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	hash := sha256.New()
	for _, file := range files {
		fmt.Fprintf(hash, "%q %x\n", file.Name, sha256.Sum256(file.Data))
	}
	p := &Package{files: files, digest: fmt.Sprintf("%x", hash.Sum(nil))}
	loaded, err := p.load()
	if err != nil {
		return nil, invalid(err)
	}
	p.name = loaded.Name()
	return p, checkInstallable(loaded)
}

// load gives a fresh copy, as Helm changes a chart while it processes the dependencies.
func (p *Package) load() (*helmchart.Chart, error) {
	files := make([]*archive.BufferedFile, len(p.files))
	for i, file := range p.files {
		files[i] = &archive.BufferedFile{Name: file.Name, Data: file.Data}
	}
	return loader.LoadFiles(files)
}

func checkInstallable(loaded *helmchart.Chart) error {
	if loaded.Metadata.Type == "library" {
		return diag.Errorf(diag.InvalidChart, "%s is a library chart, which has no objects", loaded.Name()).Fix("Name a chart that depends on it.")
	}
	for _, wanted := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(sub *helmchart.Chart) bool { return sub.Name() == wanted.Name }) {
			return diag.Errorf(diag.InvalidChart, "the chart %s depends on %s, which is not in its charts folder", loaded.Name(), wanted.Name).
				Fix("Run helm dependency build in the chart's folder, or use the packaged chart.")
		}
	}
	return nil
}

func invalid(err error) error {
	return diag.Errorf(diag.InvalidChart, "cannot load the chart: %s", err).Fix("Give a folder with a Chart.yaml, or an archive that helm package has made.")
}

// mentions reports whether a file of the chart, other than its documentation, has a text in it.
func (p *Package) mentions(text string) bool {
	return slices.ContainsFunc(p.files, func(file File) bool {
		return !strings.HasSuffix(file.Name, ".md") && bytes.Contains(file.Data, []byte(text))
	})
}

func shortDigest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:16] }
