// Package aspect edits a composition's resources before it is planned.
package aspect

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Revision is the revision of what aspects mean. It is part of their digest.
const Revision = "1"

// Workloads stands, among a selector's kinds, for every kind that has Pods.
const Workloads = "workloads"

// Aspect is an edit made to every resource that a selector matches.
type Aspect struct {
	Where Selector
	// Expect is OneOrMore if it is empty.
	Expect Cardinality
	// Labels and Annotations edit the top-level metadata. Either may be nil.
	Labels, Annotations *Operation
	Overrides           []Override
	// Options holds entry options as they were written, or is nil. The caller
	// sets them on the subjects that the aspect matches.
	Options *expr.Value
	Place   diag.Place
}

// Selector matches the resources that pass all of its tests. The zero Selector matches all.
type Selector struct {
	Kinds                     []string
	ID, Slot, Name, Namespace string
	Labels                    map[string]string
}

// Cardinality says how many resources an aspect must match.
type Cardinality string

// The cardinalities.
const (
	OneOrMore  Cardinality = "one-or-more"
	ZeroOrMore Cardinality = "zero-or-more"
	ExactlyOne Cardinality = "exactly-one"
)

// Values lists the cardinalities.
func (Cardinality) Values() []Cardinality { return []Cardinality{OneOrMore, ZeroOrMore, ExactlyOne} }

// Verb is what an operation does.
type Verb string

// The verbs. Each creates a field that is absent.
const (
	Replace     Verb = "replace"
	Merge       Verb = "merge"
	Append      Verb = "append"
	MergeByName Verb = "merge_by_name"
)

// Values lists the verbs.
func (Verb) Values() []Verb { return []Verb{Replace, Merge, Append, MergeByName} }

// Operation is a verb with its operand, which may hold expressions. A null
// operand of Replace, and a null field in that of Merge, removes the field.
type Operation struct {
	Verb    Verb
	Operand *expr.Value
}

// Override is an operation on the fields at a path. The path may start with
// podSpec or podMetadata, which stand for a workload's Pod template.
type Override struct {
	Path expr.Path
	Operation
}
