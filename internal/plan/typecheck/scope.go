// Package typecheck checks templates and expressions without a cluster, by
// KRO's rules and against the schemas of the built-in kinds and of CRDs.
package typecheck

import (
	"fmt"
	"maps"

	"github.com/google/cel-go/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// MaxSuggestions is the number of problems after which no more ids are
// suggested: each suggestion compares a name with every id.
const MaxSuggestions = 100

// Shape is what is known of a variable, or of an object that is written.
type Shape struct {
	// Name is what messages call the type. It starts with a capital.
	Name string
	// Schema is nil if nothing is known.
	Schema *spec.Schema
	// List makes the variable a list of such objects.
	List bool
	// IsKind marks the schema of a Kubernetes kind, to which a newer cluster may add.
	IsKind bool
	// Loose marks a schema that names fields without knowing their types.
	Loose bool
}

// Scope checks the values of one composition. It is not safe for concurrent use.
type Scope struct {
	// Problems holds what the checks have found.
	Problems diag.List
	Checker  *expr.Checker
	// Types holds the type of each variable.
	Types expr.Types
	// Unreadable holds a remedy for each id that exists, but is no variable.
	Unreadable map[string]string

	variables map[string]Shape
	typeNames map[*spec.Schema]string
	// encoded holds, for each expression that gives bytes, the one that gives their base64.
	encoded map[*expr.Value]*expr.Value
	// incomplete means that parts of the composition are missing, and any name may be one of theirs.
	incomplete bool
}

// NewScope returns the scope of the variables. targets are any further shapes
// that values will be checked against.
func NewScope(variables map[string]Shape, targets []Shape, incomplete bool) (*Scope, error) {
	s := &Scope{Types: expr.Types{}, variables: variables, typeNames: map[*spec.Schema]string{}, encoded: map[*expr.Value]*expr.Value{}, incomplete: incomplete}
	schemas := map[string]*spec.Schema{}
	for _, name := range sortedKeys(variables) {
		s.declare(variables[name], schemas)
	}
	for _, target := range targets {
		s.declare(target, schemas)
	}
	var err error
	s.Checker, err = expr.NewChecker(schemas)
	if err != nil {
		return nil, err
	}
	for name, shape := range variables {
		s.Types[name] = s.typeOf(shape)
	}
	return s, nil
}

// declare makes one type of each schema, however many nodes are of that kind.
func (s *Scope) declare(shape Shape, schemas map[string]*spec.Schema) {
	if _, declared := s.typeNames[shape.Schema]; declared || shape.Schema == nil {
		return
	}
	name := shape.Name
	for n := 2; schemas[name] != nil; n++ {
		name = fmt.Sprintf("%s%d", shape.Name, n)
	}
	schemas[name], s.typeNames[shape.Schema] = shape.Schema, name
}

func (s *Scope) typeOf(shape Shape) *cel.Type {
	object := cel.DynType
	if shape.Schema != nil {
		object = s.Checker.Named(s.typeNames[shape.Schema])
	}
	if shape.List {
		return cel.ListType(object)
	}
	return object
}

// Site is the part of a composition that a value belongs to.
type Site struct {
	Node string
	Path expr.Path
	// Locals are the variables that only this part has: iterators, or each.
	Locals expr.Types
	// Only, if set, is the one variable that may be read.
	Only string
	// MayOmit allows omit().
	MayOmit bool
}

func (site Site) below(step expr.Step) Site {
	site.Path = site.Path.Join(step)
	return site
}

func (s *Scope) report(site Site, value *expr.Value, problem diag.Diagnostic) {
	s.Problems.Add(problem.On(site.Node, site.Path.String()).At(value.Where()))
}

// typesAt returns the types of just the variables that e names, and leaves
// those of Kubernetes kinds out, as dyn, if lenient is set.
func (s *Scope) typesAt(site Site, e *expr.Expression, lenient bool) expr.Types {
	types := expr.Types{}
	for _, reference := range e.References() {
		if shape, known := s.variables[reference.Root]; known && (!lenient || !shape.IsKind) {
			types[reference.Root] = s.Types[reference.Root]
		}
	}
	maps.Copy(types, site.Locals)
	return types
}

// Each returns the local variables of a collection's ready_when.
func (s *Scope) Each(shape Shape) expr.Types {
	shape.List = false
	return expr.Types{expr.EachRoot: s.typeOf(shape)}
}
