package plan

import (
	"cmp"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/typecheck"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// TypeScope gives a front end the static types of a composition's variables.
type TypeScope struct {
	Checker *expr.Checker
	// Types has schema, inputs if there are any, and each id that can be read.
	Types expr.Types
}

// NewTypeScope returns the types of d's variables. It needs only d's schema,
// inputs and kinds, and reports no fault of d's: that is left to Capture.
func NewTypeScope(d *Definition) (*TypeScope, diag.List) {
	c := newCapturing(d, 0)
	c.declare()
	variables := c.variables()
	for id, status := range c.nestedStatus {
		variables[id] = statusShape(id, status.Keys())
	}
	scope, err := typecheck.NewScope(variables, nil, true)
	if err != nil {
		return nil, diag.From(err, diag.InvalidSchema)
	}
	return &TypeScope{Checker: scope.Checker, Types: scope.Types}, nil
}

func (c *capturing) variables() map[string]typecheck.Shape {
	variables := map[string]typecheck.Shape{expr.InstanceRoot: {}}
	if c.schema != nil {
		variables[expr.InstanceRoot] = c.instanceShape("Instance", c.schema.OpenAPI, c.Identity.Scope)
	}
	if len(c.readable) > 0 {
		variables[expr.InputsRoot] = inputsShape(c.readable)
	}
	for _, node := range c.Nodes {
		switch node.Kind {
		case SingletonNode:
			variables[node.ID] = statusShape(node.ID, expr.Object(node.Singleton.Outputs).Keys())
		case ResourceNode, ExternalNode:
			variables[node.ID] = c.shapeOf(node.Desired, node.IsCollection())
		case HookNode, ChartNode:
		}
	}
	return variables
}

func (c *capturing) instanceShape(name string, specSchema *extv1.JSONSchemaProps, scope policy.Scope) typecheck.Shape {
	schema, err := expr.InstanceSchema(specSchema, scope != policy.Cluster)
	c.report(diag.From(err, diag.InvalidSchema)...)
	return typecheck.Shape{Name: name, Schema: schema}
}

func (c *capturing) shapeOf(object *expr.Value, collection bool) typecheck.Shape {
	kind := typeOf(object)
	schema := c.schemaOf(kind)
	return typecheck.Shape{Name: kind.Kind, Schema: schema, List: collection, IsKind: schema != nil}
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

func inputsShape(inputs map[string]Input) typecheck.Shape {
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

// checkTypes checks every expression, and returns the schema of each status leaf by its path.
func (c *capturing) checkTypes() map[string]extv1.JSONSchemaProps {
	variables := c.variables()
	var targets []typecheck.Shape
	for _, nested := range c.nestedSpecs {
		targets = append(targets, c.instanceShape(joinID("", nested.id), nested.schema.OpenAPI, policy.Namespaced))
	}
	for _, prerequisite := range c.prerequisites {
		targets = append(targets, c.shapeOf(prerequisite, false))
	}
	scope, err := typecheck.NewScope(variables, targets, c.open)
	if err != nil {
		c.report(diag.From(err, diag.InvalidSchema)...)
		return nil
	}
	scope.Unreadable = c.unreadable()
	for i := range c.Nodes {
		node := &c.Nodes[i]
		c.checkNode(scope, node, variables[node.ID])
		if isPendingChart(*node) {
			node.pending.noteTypes(scope, node.Desired.Get("expressions"))
		}
	}
	for i, nested := range c.nestedSpecs {
		scope.Value(typecheck.Site{Node: nested.id}, expr.Object(map[string]*expr.Value{"spec": nested.spec.Map(asRequired)}), targets[i])
		c.report(nested.admit(nested.spec)...)
		if c.schema != nil {
			c.checkTransitionRules(nested)
		}
	}
	for i, id := range objectIDs(c.prerequisites) {
		scope.Value(typecheck.Site{Node: id}, c.prerequisites[i], targets[len(c.nestedSpecs)+i])
	}
	schemas := c.checkStatus(scope)
	c.report(scope.Problems...)
	return schemas
}

// unreadable says, for each id that edges can name and expressions cannot, what to do instead.
func (c *capturing) unreadable() map[string]string {
	remedies := map[string]string{}
	for _, entry := range c.definition.Entries {
		if members := c.groups[entry.ID]; entry.Hook != nil {
			remedies[entry.ID] = "A hook gives no data. To wait for it, name it in after."
		} else if entry.Chart != nil {
			remedies[entry.ID] = "A chart gives no data. Read one of its objects with an external_ref that comes after it."
		} else if entry.Manifests != nil && len(members) > 0 {
			remedies[entry.ID] = "Each object of manifests has an id of its own, such as " + diag.Quoted(members[:min(len(members), 3)]) + "."
		}
	}
	return remedies
}

// asRequired spells a field that is handed on as its author did, for messages.
func asRequired(field *expr.Value) *expr.Value {
	required, _ := field.Required()
	return cmp.Or(required, field)
}

func (n nestedSpec) admit(spec *expr.Value) diag.List {
	_, problems := n.schema.Admit(spec.At(n.spec.Place))
	for i := range problems {
		problems[i].Node = n.id
	}
	return problems
}

func (c *capturing) checkNode(scope *typecheck.Scope, node *Node, shape typecheck.Shape) {
	site := func(option string) typecheck.Site { return typecheck.Site{Node: node.ID, Path: expr.Keys(option)} }
	// Flattening can turn a typed spec field into a dyn, which KRO takes for
	// neither a condition nor a list. The nested composition has proved the type.
	loosened := func(value *expr.Value) bool { return c.flattened[node.ID] && scope.IsDynamic(typecheck.Site{}, value) }
	for i, condition := range node.Activation {
		if loosened(condition) {
			node.Activation[i] = expr.Call(operators.Equals, condition.Expression.Term(), expr.Const(true)).Value().At(condition.Place)
		}
		scope.Condition(site("include_when"), node.Activation[i])
	}
	iterators := expr.Types{}
	for i, iterator := range node.Iteration {
		if loosened(iterator.List) {
			node.Iteration[i].List = expr.Call(operators.Add, expr.ListOf(), iterator.List.Expression.Term()).Value().At(iterator.List.Place)
		}
		iterators[iterator.Name] = scope.List(site("for_each"), node.Iteration[i].List)
	}
	ready := site("ready_when")
	if ready.Only = node.ID; node.IsCollection() {
		ready.Only, ready.Locals = expr.EachRoot, scope.Each(shape)
	}
	for _, condition := range node.Readiness.ReadyWhen {
		scope.Condition(ready, condition)
	}
	ready.Path = expr.Keys("failed_when")
	for _, condition := range node.Readiness.FailedWhen {
		scope.Condition(ready, condition)
	}
	if node.Kind == ExternalNode {
		shape = typecheck.Shape{}
	}
	scope.Value(typecheck.Site{Node: node.ID, Locals: iterators, MayOmit: true}, node.Desired, shape)
	node.Desired = scope.Encoded(node.Desired)
}

func (c *capturing) checkStatus(scope *typecheck.Scope) map[string]extv1.JSONSchemaProps {
	schemas := map[string]extv1.JSONSchemaProps{}
	for path, field := range statusFields(c.status) {
		site := typecheck.Site{Path: expr.Keys("status").Join(path...)}
		fieldType := scope.Type(site, field)
		if fieldType == nil {
			continue
		}
		if fieldType.Kind() == cel.BytesKind {
			c.report(diag.Errorf(diag.ExpressionType, "a status field cannot hold bytes").On("", site.Path.String()).At(field.Place).
				Fix("Convert them with string() or base64.encode()."))
		}
		schema, err := scope.Checker.Schema(fieldType)
		if err != nil {
			schema = extv1.JSONSchemaProps{XPreserveUnknownFields: new(true)}
		}
		schemas[path.String()] = schema
	}
	return schemas
}
