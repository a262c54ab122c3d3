// Package conformance reads the registry of fixtures, which says for each cell
// of target, host and output form which tests prove it, or why it does not apply.
package conformance

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// Version is the format version of the registry.
const Version = 1

// The axes of the matrix.
var (
	targets = []string{"direct", "kro"}
	hosts   = []string{"terraform", "standalone"}
	forms   = []string{"live", "yaml", "json"}
)

// Registry is the list of fixtures.
type Registry struct {
	Version  int       `json:"version"`
	Fixtures []Fixture `json:"fixtures"`
}

// Fixture is one claim. Each cell of the matrix is in Proven or in Omitted, and not in both.
type Fixture struct {
	ID      string     `json:"id"`
	Claim   string     `json:"claim"`
	Proven  []Proof    `json:"proven"`
	Omitted []Omission `json:"omitted"`
	// Shared names tests of code that every cell runs. They must pass too, and prove no cell by themselves.
	Shared []string `json:"shared"`
}

// Cells is a block of the matrix. An axis that is left out is taken whole.
type Cells struct {
	Targets []string `json:"targets"`
	Hosts   []string `json:"hosts"`
	Forms   []string `json:"forms"`
}

// Proof names the tests of some cells, as PACKAGE.Test/subtest. In a name,
// {target}, {host} and {form} stand for those of the cell.
type Proof struct {
	Cells
	Tests []string `json:"tests"`
}

// Omission says why a claim has no meaning in some cells.
type Omission struct {
	Cells
	Reason string `json:"reason"`
}

type cell struct{ target, host, form string }

func (c cell) String() string { return c.target + "/" + c.host + "/" + c.form }

func (c Cells) list() []cell {
	or := func(given, whole []string) []string {
		if len(given) == 0 {
			return whole
		}
		return given
	}
	var cells []cell
	for _, target := range or(c.Targets, targets) {
		for _, host := range or(c.Hosts, hosts) {
			for _, form := range or(c.Forms, forms) {
				cells = append(cells, cell{target, host, form})
			}
		}
	}
	return cells
}

// Load reads a registry, and refuses one that leaves a cell unaccounted for.
func Load(path string) (Registry, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Registry{}, err
	}
	registry, err := parse(data)
	if err != nil {
		return Registry{}, fmt.Errorf("%s: %w", path, err)
	}
	return registry, nil
}

func parse(data []byte) (Registry, error) {
	var r Registry
	err := yaml.UnmarshalStrict(data, &r)
	switch {
	case r.Version > Version || err == nil && r.Version != Version:
		return r, fmt.Errorf("the version is %d, and this checkout reads %d", r.Version, Version)
	case err != nil:
		return r, err
	}
	var problems []error
	seen := map[string]bool{}
	for _, fixture := range r.Fixtures {
		found := fixture.problems()
		if seen[fixture.ID] {
			found = append(found, "the id is used twice")
		}
		seen[fixture.ID] = true
		for _, problem := range found {
			problems = append(problems, fmt.Errorf("%s: %s", fixture.ID, problem))
		}
	}
	return r, errors.Join(problems...)
}

func (f Fixture) problems() []string {
	var problems []string
	if f.ID == "" || f.Claim == "" || len(f.Proven) == 0 ||
		slices.ContainsFunc(f.Proven, func(p Proof) bool { return len(p.Tests) == 0 }) ||
		slices.ContainsFunc(f.Omitted, func(o Omission) bool { return o.Reason == "" }) {
		problems = append(problems, "a fixture needs an id, a claim and a proof, a proof needs tests, and an omission needs a reason")
	}
	proven, matrix := f.provenCells(), Cells{}.list()
	var omitted []cell
	for _, omission := range f.Omitted {
		omitted = append(omitted, omission.list()...)
	}
	for _, c := range slices.Concat(proven, omitted) {
		if !slices.Contains(matrix, c) {
			problems = append(problems, fmt.Sprintf("there is no cell %s", c))
		}
	}
	for _, c := range matrix {
		if slices.Contains(proven, c) == slices.Contains(omitted, c) {
			problems = append(problems, fmt.Sprintf("the cell %s must be either proven or omitted", c))
		}
	}
	return problems
}

func (f Fixture) provenCells() []cell {
	var cells []cell
	for _, proof := range f.Proven {
		cells = appendNew(cells, proof.list()...)
	}
	return cells
}

// tests returns the full name of each test that must pass.
func (f Fixture) tests() []string {
	var names []string
	for _, proof := range f.Proven {
		for _, c := range proof.list() {
			fill := strings.NewReplacer("{target}", c.target, "{host}", c.host, "{form}", c.form)
			for _, test := range proof.Tests {
				names = appendNew(names, fill.Replace(test))
			}
		}
	}
	return appendNew(names, f.Shared...)
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// ProvenCells counts the cells that name tests.
func (r Registry) ProvenCells() int {
	count := 0
	for _, fixture := range r.Fixtures {
		count += len(fixture.provenCells())
	}
	return count
}

// Unproven has a sentence for each named test that did not pass.
func (r Registry) Unproven(passed func(test string) bool) []string {
	var gaps []string
	for _, fixture := range r.Fixtures {
		for _, test := range fixture.tests() {
			if !passed(test) {
				gaps = append(gaps, fmt.Sprintf("%s is not proven: %s did not run and pass", fixture.ID, test))
			}
		}
	}
	return gaps
}
