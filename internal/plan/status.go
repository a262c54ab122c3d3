package plan

import (
	"iter"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// StatusContract says what status an instance has, and who computes it.
type StatusContract struct {
	// PersistedSchema is the part that KRO can store in the custom resource.
	PersistedSchema SchemaIR `json:"persistedSchema"`
	// HydratedSchema is what users get: that, and the fields that the client computes.
	HydratedSchema SchemaIR           `json:"hydratedSchema"`
	Projections    []StatusProjection `json:"projections"`
}

// ProjectionSource classifies where a status field comes from.
type ProjectionSource string

// The sources of a status field.
const (
	LiveResourceSource ProjectionSource = "live-resource"
	DesiredSpecSource  ProjectionSource = "desired-spec"
	StaticSource       ProjectionSource = "static"
	DerivedSource      ProjectionSource = "derived"
	ClientOnlySource   ProjectionSource = "client-only"
)

// Values lists the sources of a status field.
func (ProjectionSource) Values() []ProjectionSource {
	return []ProjectionSource{LiveResourceSource, DesiredSpecSource, StaticSource, DerivedSource, ClientOnlySource}
}

// StatusProjection is one field of the status.
type StatusProjection struct {
	Path   expr.Path        `json:"path"`
	Value  *expr.Value      `json:"value"`
	Source ProjectionSource `json:"source"`
	Mode   ProjectionMode   `json:"mode"`
	// PersistedPath is where KRO stores the field. It is empty if the client computes it.
	PersistedPath expr.Path `json:"persistedPath,omitempty"`
}

// statusFields yields each field of a status that is not an object with fields of its own.
func statusFields(status *expr.Value) iter.Seq2[expr.Path, *expr.Value] {
	return func(yield func(expr.Path, *expr.Value) bool) {
		for _, key := range status.Keys() {
			field := status.Get(key)
			if len(field.Fields) == 0 && !yield(expr.Keys(key), field) {
				return
			}
			for path, inner := range statusFields(field) {
				if !yield(expr.Keys(key).Join(path...), inner) {
					return
				}
			}
		}
	}
}

// projectStatus decides who computes each field of the status. schemas has that of each field, by its path.
func projectStatus(f *findings, status *expr.Value, modes []StatusMode, schemas map[string]extv1.JSONSchemaProps) StatusContract {
	persisted, hydrated := extv1.JSONSchemaProps{Type: "object"}, extv1.JSONSchemaProps{Type: "object"}
	projections := []StatusProjection{}
	var paths []string
	for path, field := range statusFields(status) {
		projection, problems := project(path, field, modes)
		f.report(problems...)
		projections = append(projections, projection)
		hydrated = withProperty(hydrated, path, schemas[path.String()])
		if projection.PersistedPath != nil {
			persisted = withProperty(persisted, path, schemas[path.String()])
		}
		for i := range path {
			paths = append(paths, path[:i+1].String())
		}
	}
	for _, mode := range modes {
		if name := mode.Path.String(); !slices.Contains(paths, name) && !f.incomplete {
			f.report(diag.Errorf(diag.UnknownReference, "status has no field %q", name).At(mode.Place).Suggest(name, slices.Compact(slices.Clone(paths))))
		}
	}
	return StatusContract{
		PersistedSchema: SchemaIR{Version: SchemaIRVersion, OpenAPI: &persisted},
		HydratedSchema:  SchemaIR{Version: SchemaIRVersion, OpenAPI: &hydrated},
		Projections:     projections,
	}
}

func project(path expr.Path, field *expr.Value, modes []StatusMode) (StatusProjection, diag.List) {
	var problems diag.List
	projection := StatusProjection{Path: path, Value: field, Source: sourceOf(field), Mode: AutoMode}
	longest := -1
	for _, mode := range modes {
		if path.HasPrefix(mode.Path) && len(mode.Path) > longest {
			projection.Mode, longest = mode.Mode, len(mode.Path)
		}
	}
	at := expr.Keys("status").Join(path...)
	switch obstacle := unstorable(path, field); {
	case projection.Mode == ClientOnlyMode:
		projection.Source = ClientOnlySource
	case obstacle == "":
		projection.PersistedPath = at
	case projection.Mode == NativeMode:
		problems.Add(diag.Errorf(diag.Unsupported, "the mode is native, but KRO cannot store %s", obstacle).On("", at.String()).At(field.Place).
			Fix(`Set its mode to "auto" or "client-only".`))
	default:
		problems.Add(diag.Infof(diag.StatusClientOnly, "KRO cannot store %s, so the field is computed when the instance is read", obstacle).On("", at.String()))
	}
	return projection, problems
}

// unstorable says what keeps KRO from storing a field, if anything does.
func unstorable(path expr.Path, field *expr.Value) string {
	constant := func(leaf *expr.Value) bool { return !leaf.HasUnknown() && len(leaf.Roots()) == 0 }
	switch {
	case field.Contains(constant) || !field.HasComputed() && !field.HasUnknown():
		return "a constant"
	case slices.ContainsFunc(path, func(step expr.Step) bool { return strings.ContainsAny(step.Key, `["`) }):
		return "a key with a bracket or a quote in it"
	default:
		return ""
	}
}

func sourceOf(field *expr.Value) ProjectionSource {
	reference, plain := field.AsReference()
	switch {
	case len(field.Roots()) == 0:
		return StaticSource
	case !plain || reference.Root == expr.InputsRoot:
		return DerivedSource
	case reference.Root == expr.InstanceRoot:
		return DesiredSpecSource
	default:
		return LiveResourceSource
	}
}

func withProperty(parent extv1.JSONSchemaProps, path expr.Path, property extv1.JSONSchemaProps) extv1.JSONSchemaProps {
	if len(path) == 0 {
		return property
	}
	if parent.Properties == nil {
		parent.Type, parent.Properties = "object", map[string]extv1.JSONSchemaProps{}
	}
	parent.Properties[path[0].Key] = withProperty(parent.Properties[path[0].Key], path[1:], property)
	return parent
}
