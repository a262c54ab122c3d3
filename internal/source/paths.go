package source

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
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

// noFiles is for a composition that is a value and nothing more.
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
	path := a.word()
	if strings.Contains(path, "\n") {
		// The message must not quote it: the text of a manifest may hold a secret.
		a.place.Source = ""
		a.report(a.errorf("takes a path, and this is a text of several lines").Fix("Give the path of the file, without file()."))
		return ""
	}
	return path
}

// reportAt reports an error of Files at a, and whether there was one.
func (a argument) reportAt(err error) bool {
	for _, problem := range diag.From(err, diag.UnreadableFile) {
		a.report(problem.At(a.place))
	}
	return err != nil
}

// sourceFile reads source_file, which holds whatever the CLI's -f takes.
func (d *decoder) sourceFile(a argument, extensions int) layer {
	path := a.path()
	if path == "" || d.budget.IsSpent() {
		return layer{incomplete: true}
	}
	file, err := d.files.Read(a.place.Folder, path)
	if a.reportAt(err) {
		return layer{incomplete: true}
	}
	arguments, problems := compositionArguments(file.Data, placeOfFile(file.Path, a.place))
	if d.report(problems...); arguments == nil || !d.affords(a.place, arguments) {
		return layer{incomplete: true}
	}
	return d.expand(d.argument("the composition", arguments), extensions+1)
}

// fileObjects reads the Kubernetes objects at a path, or at each of a list of
// paths. A file that several of them lead to is read once. The result is not nil.
func fileObjects(a argument) []*expr.Value {
	paths := []argument{a}
	if a.value.Is(expr.ListKind) {
		paths = a.items()
	}
	objects, seen := []*expr.Value{}, map[string]bool{}
	for _, item := range paths {
		for _, file := range item.manifestFiles() {
			if !seen[file.Path] {
				seen[file.Path] = true
				objects = append(objects, item.objectsOfFile(file)...)
			}
		}
	}
	return objects
}

func (a argument) manifestFiles() []File {
	pattern := a.path()
	if pattern == "" {
		return nil
	}
	files, err := a.files.Find(a.place.Folder, pattern)
	a.reportAt(err)
	return files
}

// objectsOfFile leaves out a Kustomization of kustomize's, which no cluster would take.
func (a argument) objectsOfFile(file File) []*expr.Value {
	objects, _ := a.readObjects(string(file.Data), placeOfFile(file.Path, a.place))
	return slices.DeleteFunc(objects, func(object *expr.Value) bool {
		if !isKustomization(file.Path, object) {
			return false
		}
		a.report(diag.Warningf(diag.InvalidArgument, "%s is an input of kustomize and no Kubernetes object, so it is left out, and its edits are not made", file.Path).
			At(a.place).Fix("To build the folder, use kustomization in place of files."))
		return true
	})
}

func isKustomization(path string, object *expr.Value) bool {
	apiVersion, _ := object.Get("apiVersion").Text()
	name := filepath.Base(path)
	return strings.HasPrefix(apiVersion, "kustomize.config.k8s.io/") ||
		apiVersion == "" && strings.TrimSuffix(name, filepath.Ext(name)) == "kustomization"
}
