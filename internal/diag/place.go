package diag

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Place is where something was written: in an argument and, if that argument
// holds the text of a file, at a line of it. The zero Place means that it is not known.
type Place struct {
	// Argument is the path from the top-level argument, a step for each key or index.
	Argument []string `json:"argument,omitempty"`
	// File names the text, when it was read from a file.
	File string `json:"file,omitempty"`
	// Folder is where the relative paths that are written here start. It is empty for the working directory.
	Folder string `json:"-"`
	// Line and Column count from 1, in characters. They are 0 outside a text.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
	// Source is the line itself. It is never serialized: it may hold a secret.
	Source string `json:"-"`
}

// Argument returns the place of an argument.
func Argument(steps ...string) Place {
	return Place{Argument: steps}
}

// IsZero reports whether p is the zero Place.
func (p Place) IsZero() bool {
	return len(p.Argument) == 0 && p.File == "" && p.Line == 0
}

// Child returns the place of a key or index below p. Within a text it is p itself.
func (p Place) Child(step string) Place {
	if p.Line == 0 {
		p.Argument = append(slices.Clip(p.Argument), step)
	}
	return p
}

// Or returns p, or fallback if p is the zero Place.
func (p Place) Or(fallback Place) Place {
	if p.IsZero() {
		return fallback
	}
	return p
}

// String names the place in one line.
func (p Place) String() string {
	name := p.File
	if name == "" {
		name = strings.Join(p.Argument, ".")
	}
	if p.Line == 0 {
		return name
	}
	position := fmt.Sprintf("line %d", p.Line)
	if p.Column > 0 {
		position += fmt.Sprintf(", column %d", p.Column)
	}
	return strings.TrimPrefix(name+", "+position, ", ")
}

// Describe names the place and shows its source line above a caret.
func (p Place) Describe() string {
	if p.IsZero() {
		return ""
	}
	const longestQuotedLine = 240
	if p.Source == "" || utf8.RuneCountInString(p.Source) > longestQuotedLine {
		return "At " + p.String() + "."
	}
	quoted := "At " + p.String() + ":\n  " + strings.ReplaceAll(p.Source, "\t", " ")
	if p.Column == 0 {
		return quoted
	}
	return quoted + "\n  " + strings.Repeat(" ", p.Column-1) + "^"
}
