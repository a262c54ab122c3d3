package diag

import (
	"maps"
	"slices"
)

// Code names a kind of problem. Codes are stable: scripts may match on them.
type Code string

type explanation struct{ title, meaning string }

var catalog = map[Code]explanation{}

// define adds a code to the catalog, from which the table in the docs is made.
func define(code Code, title, meaning string) Code {
	if _, taken := catalog[code]; taken {
		panic("diag: code " + code + " is defined twice")
	}
	catalog[code] = explanation{title, meaning}
	return code
}

// Title is the short summary shown above a diagnostic.
func (c Code) Title() string { return catalog[c].title }

// Meaning explains when the code is reported.
func (c Code) Meaning() string { return catalog[c].meaning }

// Codes lists every code in alphabetical order.
func Codes() []Code { return slices.Sorted(maps.Keys(catalog)) }
