// Package chart renders Helm charts with Helm's own engine. It reads no file and no
// network, and what it renders for a plan is a function of the chart and the request.
package chart

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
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

var packedSubchart = regexp.MustCompile(`^(charts/[^/]+/)*charts/[^/._][^/]*\.tgz$`)

// withSubchartsUnpacked opens nested archives under one limit. Helm gives each a limit of its own.
func withSubchartsUnpacked(files []File) ([]File, error) {
	var plain []File
	size, count := 0, 0
	for pending := slices.Clone(files); len(pending) > 0; pending = pending[1:] {
		file := pending[0]
		size, count = size+len(file.Data), count+1
		if size > MaxSize || count > MaxFiles {
			return nil, TooLarge()
		}
		if !packedSubchart.MatchString(file.Name) {
			plain = append(plain, file)
			continue
		}
		inner, err := unpack(file.Data, file.Name+".unpacked/")
		if err != nil {
			return nil, err
		}
		pending = slices.Insert(pending, 1, inner...)
	}
	return plain, nil
}

func unpack(data []byte, prefix string) ([]File, error) {
	if isOversized(data) {
		return nil, TooLarge()
	}
	unpacked, err := archive.LoadArchiveFiles(bytes.NewReader(data))
	switch {
	case err != nil && strings.Contains(err.Error(), "larger than the maximum"):
		return nil, diag.Errorf(diag.LimitExceeded, "%s", err).Fix("Helm has the same limit. Leave large files out of the chart.")
	case err != nil:
		return nil, invalid(err)
	}
	files := make([]File, len(unpacked))
	for i, file := range unpacked {
		files[i] = File{prefix + file.Name, file.Data}
	}
	return files, nil
}

// isOversized measures a whole archive. Helm counts only the contents, and so would take any number of empty files.
func isOversized(data []byte) bool {
	const limit = MaxSize + MaxFiles*2048 // A header and its padding take less than that.
	unpacked, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return false // Helm says what the file is instead.
	}
	size, _ := io.Copy(io.Discard, io.LimitReader(unpacked, limit+1))
	return size > limit
}

// TooLarge is the error for a chart past the limits.
func TooLarge() error {
	return diag.Errorf(diag.LimitExceeded, "the chart is past the limits of %d MiB as an archive, %d MiB unpacked and %d files", MaxArchive>>20, MaxSize>>20, MaxFiles).
		Fix("Check that it is the right one, and list what it does not need in .helmignore.")
}

func invalid(err error) error {
	return diag.Errorf(diag.InvalidChart, "cannot load the chart: %s", err).Fix("Give a folder with a Chart.yaml, or an archive that helm package has made.")
}
