package source

import (
	"path/filepath"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// Files reads what a composition names by path. The engine provides it, as this
// package does no I/O. A relative path starts at folder, which is empty for the
// working directory. The errors are diagnostics without a place.
type Files interface {
	// Read returns one file.
	Read(folder, path string) (File, error)
	// Find returns the manifests of a file, a folder or a glob, sorted by path. There is at least one.
	Find(folder, pattern string) ([]File, error)
	// Kustomize builds a folder, and returns its path and the YAML that it gives.
	Kustomize(folder, path string) (File, error)
	// Chart reads the chart in a folder or an archive.
	Chart(folder, path string) (plan.ChartPackage, error)
	// RemoteChart downloads a chart, unless it is in the cache.
	RemoteChart(RemoteChart) (plan.ChartPackage, error)
}

// File is a file that was read.
type File struct {
	Path string
	Data []byte
}

// noFiles is the Files of a composition that may not read any.
type noFiles struct{}

func (noFiles) Read(_, path string) (File, error) {
	return File{}, diag.Errorf(diag.UnreadableFile, "cannot read %s: this composition has no access to files", path)
}

func (n noFiles) Find(folder, pattern string) ([]File, error) {
	_, err := n.Read(folder, pattern)
	return nil, err
}

func (n noFiles) Kustomize(folder, path string) (File, error) { return n.Read(folder, path) }

func (n noFiles) Chart(folder, path string) (plan.ChartPackage, error) {
	_, err := n.Read(folder, path)
	return nil, err
}

func (n noFiles) RemoteChart(chart RemoteChart) (plan.ChartPackage, error) {
	return n.Chart("", chart.Name)
}

// placeOfFile is the place of a whole file, which the argument at namedAt names.
func placeOfFile(path string, namedAt diag.Place) diag.Place {
	folder, _ := filepath.Split(path)
	return diag.Place{Argument: namedAt.Argument, File: path, Folder: folder}
}

// path reads a path, or returns the empty string.
func (a argument) path() string {
	path := a.nonEmptyText()
	if strings.Contains(path, "\n") {
		// The message must not quote it: the text of a manifest may hold a secret.
		a.withholdLine()
		a.report(a.errorf("takes a path, and this is a text of several lines").Fix("Give the path of the file, without file()."))
		return ""
	}
	return path
}

// reportFileError reports an error from Files at the place of a. It returns false if err is nil.
func (a argument) reportFileError(err error) bool {
	for _, problem := range diag.From(err, diag.UnreadableFile) {
		a.report(problem.At(a.place))
	}
	return err != nil
}
