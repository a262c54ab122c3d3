package expr

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// ObjectSchema returns the schema of an object with these properties.
func ObjectSchema(properties map[string]spec.Schema) *spec.Schema {
	return &spec.Schema{SchemaProps: spec.SchemaProps{Type: []string{"object"}, Properties: properties}}
}

// IsIntOrString reports whether a schema takes both, as a port's or a quantity's does.
func IsIntOrString(schema *spec.Schema) bool {
	marked, _ := schema.Extensions.GetBool("x-kubernetes-int-or-string")
	return marked || schema.Format == "int-or-string"
}

// Types maps variables to their static types.
type Types map[string]*cel.Type

// With returns a copy of t with one more variable.
func (t Types) With(name string, variableType *cel.Type) Types {
	return withEntry(t, name, variableType)
}

// Checker types expressions as KRO does. It is not safe for concurrent use.
type Checker struct {
	env      *cel.Env
	provider *typeProvider
	schemas  map[string]*spec.Schema
	// envs holds an environment for each set of variables that was asked for.
	envs map[string]*cel.Env
}

// NewChecker returns a checker that knows an object type for each schema. The
// names appear in messages; they start with a capital, as no variable does.
func NewChecker(schemas map[string]*spec.Schema) (*Checker, error) {
	env, provider, err := typedEnvironment(schemas)
	if err == nil {
		env, err = env.Extend(terraformDeclarations()...)
	}
	return &Checker{env: env, provider: provider, schemas: schemas, envs: map[string]*cel.Env{}}, err
}

// Named returns the type of one of the checker's schemas, or dyn if it has none of that name.
func (c *Checker) Named(name string) *cel.Type {
	if declared, ok := c.provider.FindDeclType(typeNamePrefix + name); ok {
		return declared.CelType()
	}
	return cel.DynType
}

// Declared is the reverse of Named. It returns nil for any other type.
func (c *Checker) Declared(t *cel.Type) *spec.Schema {
	return c.schemas[strings.TrimPrefix(t.TypeName(), typeNamePrefix)]
}

// Field returns the type of a field, list item or map value of parent, or
// dyn if it has none.
func (c *Checker) Field(parent *cel.Type, step Step) *cel.Type {
	switch parent.Kind() {
	case cel.ListKind:
		return parent.Parameters()[0]
	case cel.MapKind:
		return parent.Parameters()[1]
	case cel.StructKind:
		if field, ok := c.env.CELTypeProvider().FindStructFieldType(parent.TypeName(), EscapeField(step.Key)); ok {
			return field.Type
		}
	default:
	}
	return cel.DynType
}

// TypeError is an expression that does not type-check.
type TypeError struct {
	Message string
	// UndefinedField is set if the fault is a field that its object lacks.
	UndefinedField string
}

func (e *TypeError) Error() string { return e.Message }

var undefinedField = regexp.MustCompile(`^undefined field '(.*)'$`)

// TypeOf returns the static type of e. A variable that types lacks is dyn. A
// fault in e is a *TypeError.
func (c *Checker) TypeOf(e *Expression, types Types) (*cel.Type, error) {
	env, err := c.environment(append(rootsOf(e.references), unknownRoot), types)
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(e.source)
	if issues.Err() == nil {
		return checked.OutputType(), nil
	}
	fault := &TypeError{Message: readable(issues.Errors()[0].Message)}
	if match := undefinedField.FindStringSubmatch(fault.Message); match != nil {
		fault.UndefinedField = match[1]
	}
	return nil, fault
}

func (c *Checker) environment(roots []string, types Types) (*cel.Env, error) {
	var key strings.Builder
	variables := make([]cel.EnvOption, len(roots))
	for i, root := range roots {
		variableType := types[root]
		if variableType == nil {
			variableType = cel.DynType
		}
		fmt.Fprintf(&key, "%s:%s;", root, variableType)
		variables[i] = cel.Variable(root, variableType)
	}
	if env, ok := c.envs[key.String()]; ok {
		return env, nil
	}
	env, err := c.env.Extend(variables...)
	if err == nil {
		c.envs[key.String()] = env
	}
	return env, err
}

// Fit returns an error unless a value of type got may stand where want belongs.
func (c *Checker) Fit(got, want *cel.Type) error {
	if want.IsAssignableType(got) {
		return nil
	}
	mismatch, reason := structuralMismatch(got, want, c.provider)
	if !mismatch {
		return nil
	}
	message := fmt.Sprintf("it gives %s, and %s belongs here", DescribeType(got), DescribeType(want))
	if reason != nil && (got.Kind() == cel.StructKind || want.Kind() == cel.StructKind) {
		message += ": " + readable(reason.Error())
	}
	return errors.New(message)
}

// Schema returns the schema that KRO infers for a status field of type t.
func (c *Checker) Schema(t *cel.Type) (extv1.JSONSchemaProps, error) {
	return openAPIOf(t, c.provider)
}

// Functions lists the functions and methods that expressions may call.
func (c *Checker) Functions() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.env.Functions())), func(name string) bool {
		return strings.ContainsAny(name, "_@")
	})
}

// DescribeType names a type for a message.
func DescribeType(t *cel.Type) string { return readable(t.String()) }

func readable(message string) string {
	return strings.NewReplacer(typeNamePrefix, "", ".@idx", "[*]", ".@elem", "[*]", " (in container '')", "").Replace(message)
}
