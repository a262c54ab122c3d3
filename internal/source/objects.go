package source

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// literalObjectList reads a list whose items are texts or objects.
func literalObjectList(a argument) []*expr.Value {
	var objects []*expr.Value
	for _, item := range a.items() {
		objects = append(objects, literalObjects(item)...)
	}
	return objects
}

// manifests reads a text, or a list of texts and objects.
func manifests(a argument) []*expr.Value {
	if a.value.Is(expr.ListKind) {
		return append([]*expr.Value{}, literalObjectList(a)...)
	}
	return literalObjects(a)
}

// literalObjects reads the Kubernetes objects of a text, or of a value.
func literalObjects(a argument) []*expr.Value {
	var found []*expr.Value
	var problems diag.List
	if text, isText := a.value.Text(); isText {
		found, _ = a.readObjects(text, a.place)
	} else if a.is(a.value.Is(expr.ObjectKind) || a.value.Is(expr.ListKind), "YAML or JSON text, or an object") {
		found, problems = document.Objects(a.data())
	}
	a.report(problems...)
	objects := []*expr.Value{}
	for _, object := range found {
		if object.IsUnknown() {
			a.skipped++
		} else {
			objects = append(objects, object)
		}
	}
	return objects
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
	a.reportFileError(err)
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

// kustomization builds a local folder. The result is not nil.
func kustomization(a argument) []*expr.Value {
	objects := []*expr.Value{}
	path := a.path()
	if path == "" {
		return objects
	}
	built, err := a.files.Kustomize(a.place.Folder, path)
	if a.reportFileError(err) {
		return objects
	}
	found, _ := a.readObjects(string(built.Data), placeOfFile("the output of kustomize build "+built.Path, a.place))
	return append(objects, found...)
}

// crds reads a list of paths, texts and objects, and keeps the CRDs among what they hold.
func crds(a argument) []*expr.Value {
	var all []*expr.Value
	for _, item := range a.items() {
		var objects []*expr.Value
		complete := a.completes(func() {
			if isPath(item.value) {
				objects = fileObjects(item)
			} else {
				objects = literalObjects(item)
			}
		})
		objects = slices.DeleteFunc(objects, func(object *expr.Value) bool {
			_, _, isCRD := plan.DefinedKind(object)
			return !isCRD
		})
		if complete && len(objects) == 0 {
			item.withholdLine() // What was given in the place of a CRD may hold a secret.
			a.report(item.errorf("holds no CustomResourceDefinition").Fix("Give the path or the text of one, or of a bundle that has some."))
		}
		all = append(all, objects...)
	}
	return all
}

// isPath tells a path from a manifest, which has several lines or is JSON.
func isPath(v *expr.Value) bool {
	text, isText := v.Text()
	return isText && !strings.Contains(text, "\n") && !strings.HasPrefix(strings.TrimSpace(text), "{")
}
