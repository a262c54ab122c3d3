package plan

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// DefinedKind returns the kind that a CustomResourceDefinition defines, and its scope.
func DefinedKind(crd *expr.Value) (schema.GroupKind, policy.Scope, bool) {
	group, _ := crd.Get("spec", "group").Text()
	kind, _ := crd.Get("spec", "names", "kind").Text()
	scope, _ := crd.Get("spec", "scope").Text()
	return schema.GroupKind{Group: group, Kind: kind}, policy.Scope(strings.ToLower(scope)), kind != "" && kinds.IsCRD(typeOf(crd).GroupKind())
}

// definedScopes holds the scopes of the kinds that the CRDs among the objects define.
func definedScopes(objects []*expr.Value) map[schema.GroupKind]policy.Scope {
	scopes := map[schema.GroupKind]policy.Scope{}
	for _, object := range objects {
		if kind, scope, isCRD := DefinedKind(object); isCRD && policy.Valid(scope) {
			scopes[kind] = scope
		}
	}
	return scopes
}

// servedKinds yields each version that a CRD serves, with its schema, which may be nil. Any other object has none.
func servedKinds(object *expr.Value) iter.Seq2[schema.GroupVersionKind, *expr.Value] {
	return func(yield func(schema.GroupVersionKind, *expr.Value) bool) {
		defined, _, isCRD := DefinedKind(object)
		versions := object.Get("spec", "versions")
		if !isCRD || !versions.Is(expr.ListKind) {
			return
		}
		for _, version := range versions.Items {
			name, _ := version.Get("name").Text()
			if name == "" || version.Get("served").Equal(expr.Bool(false)) {
				continue
			}
			if !yield(defined.WithVersion(name), version.Get("schema", "openAPIV3Schema")) {
				return
			}
		}
	}
}

// APIVersionsOf lists what the CRDs among the objects serve, as GROUP/VERSION and GROUP/VERSION/KIND.
func APIVersionsOf(objects []*expr.Value) []string {
	var served []string
	for _, object := range objects {
		for kind := range servedKinds(object) {
			served = append(served, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	return served
}

// crdSet holds, for each kind that some CRDs serve, its schema as it is written. That may be nil.
type crdSet map[schema.GroupVersionKind]*expr.Value

// add takes the kinds of those objects that are CRDs, unless the set has them.
func (s crdSet) add(objects ...*expr.Value) {
	for _, object := range objects {
		for kind, written := range servedKinds(object) {
			if _, taken := s[kind]; !taken {
				s[kind] = written
			}
		}
	}
}

// schemaOf decodes one schema. It gives nil for one that is absent or not all literal.
func (s crdSet) schemaOf(kind schema.GroupVersionKind) (*spec.Schema, error) {
	written := s[kind]
	if written.IsNull() || written.HasComputed() || written.HasUnknown() {
		return nil, nil
	}
	decoded := &spec.Schema{}
	text, err := json.Marshal(written.JSON())
	if err == nil {
		err = json.Unmarshal(text, decoded)
	}
	if err != nil {
		return nil, err
	}
	kinds.CompleteCustomSchema(decoded)
	return decoded, nil
}

// nearest returns the kind of the set that was probably meant by one that it lacks.
func (s crdSet) nearest(kind schema.GroupVersionKind) (schema.GroupVersionKind, bool) {
	byName := map[string]schema.GroupVersionKind{}
	for _, other := range slices.SortedFunc(maps.Keys(s), compareKinds) {
		if other.GroupKind() == kind.GroupKind() {
			return other, true
		}
		// Two short kinds of one group differ by few letters, and so do two groups with one kind.
		if other.Group == kind.Group {
			byName[other.Kind] = other
		} else if other.Kind == kind.Kind {
			byName[other.Group] = other
		}
	}
	for _, misspelt := range []string{kind.Kind, kind.Group} {
		if name, found := diag.Nearest(misspelt, slices.Sorted(maps.Keys(byName))); found {
			return byName[name], true
		}
	}
	return schema.GroupVersionKind{}, false
}

func compareKinds(a, b schema.GroupVersionKind) int { return cmp.Compare(a.String(), b.String()) }
