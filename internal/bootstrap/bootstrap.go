// Package bootstrap describes the runtime that the kro target needs, as an
// ordinary composition: Flux, KRO's Helm release, and the label guard.
//
// It is pure. The host fetches Flux's manifest and resolves the guard's API
// version, and passes both in.
package bootstrap

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap/flux"
	"github.com/typekro/terraform-provider-typekro/internal/bootstrap/guard"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// The composition's identity, and that of a cluster's one instance of it, which is in KRONamespace.
const (
	Name         = "typekro-runtime-bootstrap"
	APIVersion   = "typekro.dev/v1alpha1"
	Kind         = "TypeKroRuntime"
	InstanceName = "runtime"
)

// The ids of the entries.
const (
	fluxNamespaceID = "fluxNamespace"
	kroNamespaceID  = "kroNamespace"
	fluxID          = "flux"
	roleID          = "fluxRole"
	bindingID       = "fluxRoleBinding"
	repositoryID    = "kroRepository"
	releaseID       = "kroRelease"
	guardID         = "labelGuard"
	guardBindingID  = "labelGuardBinding"
)

const guardInput = "labelGuardAPIVersion"

// GuardIDs lists the nodes that depend on the guard's API version.
func GuardIDs() []string { return []string{guardID, guardBindingID} }

// IsOutlined reports whether a plan shows a node in outline. In full, Flux's
// manifest alone would take thousands of lines.
func IsOutlined(id string) bool { return id != repositoryID && id != releaseID }

type (
	object = map[string]any
	fields = map[string]*expr.Value
)

// Composition returns the arguments of the composition. The manifest is read
// only if the options install Flux. guardVersion is the guard's API version,
// which is empty for no guard, and may be unknown.
func Composition(o *Options, manifest []byte, guardVersion *expr.Value) (*expr.Value, diag.List) {
	b := &builder{Options: o, entries: fields{}}
	if o.InstallsFlux() {
		b.flux, b.problems = o.readManifest(manifest)
		if b.problems.HasErrors() {
			return nil, b.problems
		}
	}
	b.addNamespaces()
	b.addRBAC()
	b.addFlux()
	b.addRelease()
	b.addGuard(guardVersion)
	if b.problems.HasErrors() {
		return nil, b.problems
	}
	return expr.FromJSON(object{
		"name": Name, "api_version": APIVersion, "kind": Kind, "revision": "1", "target": string(policy.Direct),
		"status": status(b.controllers, !guardVersion.Equal(expr.String(""))),
	}).With("resources", expr.Object(b.entries)).WithPath(guardVersion, "inputs", guardInput, "value"), b.problems
}

// Instance returns the arguments of the composition's instance.
func Instance(o *Options) *expr.Value {
	arguments := object{"name": InstanceName, "namespace": KRONamespace}
	if o.role() != "" {
		// A binding's role cannot be changed in place.
		arguments["apply_overrides"] = object{bindingID: object{"immutable_field_policy": string(policy.ImmutableRecreate)}}
	}
	return expr.FromJSON(arguments)
}

// builder collects the entries. They are deleted in the reverse of the order that their after options give.
type builder struct {
	*Options
	flux    flux.Installation
	entries fields
	// controllers holds the ids of Flux's Deployments.
	controllers []string
	problems    diag.List
}

// template returns the entry for a literal object. It escapes each ${ in its texts.
func template(literal *expr.Value, after ...string) *expr.Value {
	entry := expr.Object(fields{"template": literal.Map(func(leaf *expr.Value) *expr.Value {
		if text, isText := leaf.Text(); isText {
			return expr.String(expr.Escape(text)).At(leaf.Place)
		}
		return leaf
	})})
	if len(after) == 0 {
		return entry
	}
	return entry.With("after", texts(after...))
}

func texts(words ...string) *expr.Value {
	values := expr.List()
	for _, word := range words {
		values.Items = append(values.Items, expr.String(word))
	}
	return values
}

// entryIDs lists the entries that have been added so far.
func (b *builder) entryIDs() []string { return slices.Sorted(maps.Keys(b.entries)) }

// addNamespaces takes over a Namespace that exists, which a deletion then keeps.
func (b *builder) addNamespaces() {
	add := func(id, name string, given *expr.Value) {
		plain := expr.FromJSON(object{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": name}})
		b.entries[id] = template(cmp.Or(given, plain)).WithPath(expr.String(string(policy.Adopt)), "lifecycle", "creation")
	}
	add(fluxNamespaceID, b.Namespace, b.flux.Namespace)
	if !b.InstallsFlux() {
		b.entries[fluxNamespaceID] = b.entries[fluxNamespaceID].WithPath(expr.String(string(policy.Retain)), "lifecycle", "deletion")
	}
	if b.Namespace != KRONamespace {
		add(kroNamespaceID, KRONamespace, nil)
	}
}

// addFlux starts the controllers once their kinds and RBAC permissions are there. Those of an external Flux are only read.
func (b *builder) addFlux() {
	if !b.InstallsFlux() {
		for _, name := range []string{flux.SourceController, flux.HelmController} {
			b.addController(name, expr.FromJSON(object{"external_ref": object{
				"apiVersion": "apps/v1", "kind": "Deployment", "metadata": object{"name": name, "namespace": b.Namespace},
			}}))
		}
		return
	}
	b.entries[fluxID] = expr.Object(fields{"manifests": expr.List(b.flux.Others...)})
	foundation := b.entryIDs()
	for _, deployment := range b.flux.Controllers {
		b.addController(flux.Name(deployment), template(deployment, foundation...))
	}
}

var word = regexp.MustCompile(`[a-zA-Z0-9]+`)

func (b *builder) addController(name string, entry *expr.Value) {
	words := word.FindAllString(name, -1)
	for i, part := range words {
		words[i] = strings.ToUpper(part[:1]) + part[1:]
	}
	id := "deployment" + strings.Join(words, "")
	if b.entries[id] != nil {
		b.problems.Add(diag.Errorf(diag.ManifestInvalid, "the manifest has two Deployments named %q", name).At(b.Origin).Fix("Remove or rename one."))
	}
	b.entries[id], b.controllers = entry, append(b.controllers, id)
}

// addGuard writes the guard only in the version that the input names. Without
// one the nodes are inactive, and the version in their templates means nothing.
func (b *builder) addGuard(version *expr.Value) {
	known, _ := version.Text()
	apiVersion := cmp.Or(known, guard.APIVersions()[0])
	served := texts(fmt.Sprintf("${inputs.%s == %q}", guardInput, apiVersion))
	b.entries[guardID] = template(guard.Policy(apiVersion, kroUser)).With("include_when", served)
	b.entries[guardBindingID] = template(guard.Binding(apiVersion), guardID).With("include_when", served)
}
