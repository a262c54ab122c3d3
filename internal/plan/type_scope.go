package plan

import (
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/plan/typecheck"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// TypeScope gives a front end the static types of a composition's variables.
type TypeScope struct {
	Checker *expr.Checker
	// Types has schema, inputs if there are any, and each id that can be read.
	Types expr.Types
}

// NewTypeScope returns the types of a definition's variables. It needs only the schema,
// the inputs and the kinds, and reports no fault of the definition's: that is left to Capture.
func NewTypeScope(definition *Definition) (*TypeScope, diag.List) {
	d := newDraft(definition, environment{budget: new(expr.Budget)})
	variables := d.declarations().variables(d.findings)
	for id, entry := range d.flattened {
		variables[id] = statusShape(id, entry.status.Keys())
	}
	scope, err := typecheck.NewScope(variables, nil, true)
	if err != nil {
		return nil, diag.From(err, diag.InvalidSchema)
	}
	return &TypeScope{Checker: scope.Checker, Types: scope.Types}, nil
}

// declarations are the parts of a composition that give its variables their types.
type declarations struct {
	// schema is nil if it is unknown or not valid.
	schema *specschema.Schema
	scope  policy.Scope
	inputs inputSet
	nodes  []Node
	kinds  schemaCatalog
}

func (d declarations) variables(f *findings) map[string]typecheck.Shape {
	variables := map[string]typecheck.Shape{expr.InstanceRoot: {}}
	if d.schema != nil {
		variables[expr.InstanceRoot] = instanceShape(f, "Instance", d.schema, d.scope)
	}
	if readable := d.inputs.readable(); len(readable) > 0 {
		variables[expr.InputsRoot] = inputsShape(readable)
	}
	for _, node := range d.nodes {
		switch node.Kind {
		case SingletonNode:
			variables[node.ID] = statusShape(node.ID, expr.Object(node.Singleton.Outputs).Keys())
		case ResourceNode, ExternalNode:
			shape := d.objectShape(f, node.Desired)
			shape.List = node.IsCollection()
			variables[node.ID] = shape
		case HookNode, ChartNode:
		}
	}
	return variables
}

func (d declarations) objectShape(f *findings, object *expr.Value) typecheck.Shape {
	kind := typeOf(object)
	schema, problems := d.kinds.schemaOf(kind)
	f.report(problems...)
	return typecheck.Shape{Name: kind.Kind, Schema: schema, IsKind: schema != nil}
}

func instanceShape(f *findings, name string, specSchema *specschema.Schema, scope policy.Scope) typecheck.Shape {
	schema, err := expr.InstanceSchema(specSchema.OpenAPI, scope != policy.Cluster)
	f.report(diag.From(err, diag.InvalidSchema)...)
	return typecheck.Shape{Name: name, Schema: schema}
}

// anything is the schema of a value of any type.
func anything() spec.Schema {
	var schema spec.Schema
	schema.AddExtension("x-kubernetes-int-or-string", true)
	return schema
}

func statusShape(id string, keys []string) typecheck.Shape {
	fields := map[string]spec.Schema{}
	for _, key := range keys {
		fields[key] = anything()
	}
	schema := expr.ObjectSchema(map[string]spec.Schema{"status": *expr.ObjectSchema(fields)})
	return typecheck.Shape{Name: joinID("", id), Schema: schema, Loose: true}
}

func inputsShape(inputs []Input) typecheck.Shape {
	fields := map[string]spec.Schema{}
	for _, input := range inputs {
		switch input.Kind {
		case SensitiveInput:
			fields[input.Name] = *spec.StringProperty()
		case ArtifactInput:
			outputs := map[string]spec.Schema{}
			for _, output := range input.Requirement.Outputs {
				outputs[output] = *spec.StringProperty()
			}
			fields[input.Name] = *expr.ObjectSchema(outputs)
		case OrdinaryInput:
			fields[input.Name] = literalSchema(input.Value)
		}
	}
	return typecheck.Shape{Name: "Inputs", Schema: expr.ObjectSchema(fields)}
}

// literalSchema types an ordinary input as CEL will type it once it is inlined.
func literalSchema(value *expr.Value) spec.Schema {
	switch value.JSON().(type) {
	case string:
		return *spec.StringProperty()
	case bool:
		return *spec.BooleanProperty()
	case int64:
		return *spec.Int64Property()
	case float64:
		return *spec.Float64Property()
	case []any:
		return *spec.ArrayProperty(new(anything()))
	case map[string]any:
		return *spec.MapProperty(new(anything()))
	default:
		return anything()
	}
}
