// Package flux reads Flux's install manifest, and fits it to a namespace.
package flux

import (
	"cmp"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// The controllers that a Helm release needs. Each is the name of a Deployment and of its ServiceAccount.
const (
	SourceController = "source-controller"
	HelmController   = "helm-controller"
)

// Installation is a manifest, sorted by what the bootstrap does with its objects.
type Installation struct {
	// Version is the one that the manifest is labelled with, if any.
	Version string
	// Namespace is nil if the manifest has none for its controllers.
	Namespace *expr.Value
	// Controllers are the Deployments.
	Controllers []*expr.Value
	// Administrators are the subjects of the manifest's own bindings to
	// cluster-admin. Those bindings are left out.
	Administrators []*expr.Value
	// Others are the remaining objects, with the CRDs fixed.
	Others []*expr.Value
}

// Read reads a manifest, which may be made for any namespace, and moves it to the given one.
func Read(manifest []byte, origin diag.Place, namespace string) (Installation, diag.List) {
	objects, problems := document.ReadObjects(manifest, origin)
	if !problems.HasErrors() {
		problems.Add(checkComplete(objects, origin)...)
	}
	if problems.HasErrors() {
		return Installation{}, problems
	}
	helm := find(objects, "Deployment", HelmController)
	installation := Installation{Version: text(helm, "metadata", "labels", "app.kubernetes.io/version")}
	move := relocation{from: cmp.Or(text(helm, "metadata", "namespace"), namespace), to: namespace, objects: objects}
	for _, object := range objects {
		installation.add(move.apply(object), namespace)
	}
	return installation, problems
}

func checkComplete(objects []*expr.Value, origin diag.Place) diag.List {
	for _, needed := range []struct{ kind, name string }{
		{"CustomResourceDefinition", "helmreleases.helm.toolkit.fluxcd.io"},
		{"CustomResourceDefinition", "helmrepositories.source.toolkit.fluxcd.io"},
		{"Deployment", SourceController},
		{"Deployment", HelmController},
	} {
		if find(objects, needed.kind, needed.name) == nil {
			return diag.List{diag.Errorf(diag.ManifestInvalid, "the manifest has no %s %s, which KRO's release needs", needed.kind, needed.name).
				At(origin).Fix("Use the install.yaml of a Flux release, or the output of `flux install --export`.")}
		}
	}
	return nil
}

func (i *Installation) add(object *expr.Value, namespace string) {
	switch kind := text(object, "kind"); {
	case kind == "Namespace" && Name(object) == namespace:
		i.Namespace = object
	case kind == "Deployment":
		i.Controllers = append(i.Controllers, object)
	case kind == "ClusterRoleBinding" && text(object, "roleRef", "name") == "cluster-admin":
		i.Administrators = append(i.Administrators, items(object.Get("subjects"))...)
	case kind == "CustomResourceDefinition":
		i.Others = append(i.Others, fixCRD(object))
	default:
		i.Others = append(i.Others, object)
	}
}

// Name returns an object's name.
func Name(object *expr.Value) string { return text(object, "metadata", "name") }

func find(objects []*expr.Value, kind, name string) *expr.Value {
	i := slices.IndexFunc(objects, func(object *expr.Value) bool { return text(object, "kind") == kind && Name(object) == name })
	if i < 0 {
		return nil
	}
	return objects[i]
}

func text(v *expr.Value, keys ...string) string {
	found, _ := v.Get(keys...).Text()
	return found
}

func items(list *expr.Value) []*expr.Value {
	if !list.Is(expr.ListKind) {
		return nil
	}
	return list.Items
}

// edit puts what is below the keys through change, if anything is there.
func edit(v *expr.Value, change func(*expr.Value) *expr.Value, keys ...string) *expr.Value {
	if v.Get(keys...) == nil {
		return v
	}
	return v.WithPath(change(v.Get(keys...)), keys...)
}

// each turns a function that changes an item into one that changes every item of a list.
func each(change func(*expr.Value) *expr.Value) func(*expr.Value) *expr.Value {
	return func(list *expr.Value) *expr.Value {
		if !list.Is(expr.ListKind) {
			return list
		}
		changed := expr.List().At(list.Place)
		for _, item := range list.Items {
			changed.Items = append(changed.Items, change(item))
		}
		return changed
	}
}
