// Package diag describes problems as data: what is wrong, where, and what to
// do about it. Every layer reports through it, and each host renders it.
package diag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a diagnostic stops the operation.
type Severity string

// The severities. Hosts show errors and warnings; information is only part of
// the JSON documents.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityInfo    Severity = "info"
)

// Diagnostic is one problem. It is also an error.
type Diagnostic struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Node is the id of the node concerned, and Path the field within it.
	Node   string `json:"node,omitempty"`
	Path   string `json:"path,omitempty"`
	Place  Place  `json:"place,omitzero"`
	Remedy string `json:"remedy,omitempty"`
	// Message and Remedy are in the provider's words. ForCLI takes the CLI's from Spellings.
	Spellings Spellings `json:"-"`
}

func newDiagnostic(code Code, severity Severity, message Text) Diagnostic {
	return Diagnostic{Code: code, Severity: severity, Message: message.Provider, Spellings: Spellings{Message: message.ifDifferent()}}
}

// Errorf returns an error. The message is a sentence without its full stop.
func Errorf(code Code, format string, args ...any) Diagnostic {
	return newDiagnostic(code, SeverityError, Textf(format, args...))
}

// Warningf returns a warning.
func Warningf(code Code, format string, args ...any) Diagnostic {
	return newDiagnostic(code, SeverityWarning, Textf(format, args...))
}

// Infof returns a note that needs no action.
func Infof(code Code, format string, args ...any) Diagnostic {
	return newDiagnostic(code, SeverityInfo, Textf(format, args...))
}

// At returns d with its place in the user's input.
func (d Diagnostic) At(place Place) Diagnostic {
	d.Place = place
	return d
}

// On returns d with the node and the field, which may be empty, that it concerns.
func (d Diagnostic) On(node, path string) Diagnostic {
	d.Node, d.Path = node, path
	return d
}

// Fix returns d with a remedy, written as whole sentences.
func (d Diagnostic) Fix(format string, args ...any) Diagnostic {
	remedy := Textf(format, args...)
	d.Remedy, d.Spellings.Remedy = remedy.Provider, remedy.ifDifferent()
	return d
}

// Detail renders everything but the code: the message, the place and the remedy.
func (d Diagnostic) Detail() string {
	message := d.Message
	if subject := d.subject(); subject != "" {
		message = subject + ": " + message
	}
	paragraphs := []string{message, d.Place.Describe(), d.Remedy}
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
}

func (d Diagnostic) subject() string {
	switch {
	case d.Node != "" && d.Path != "":
		return fmt.Sprintf("%q, at %s", d.Node, d.Path)
	case d.Node != "":
		return fmt.Sprintf("%q", d.Node)
	default:
		return d.Path
	}
}

func (d Diagnostic) Error() string {
	return fmt.Sprintf("%s [%s]: %s", d.Code.Title(), d.Code, d.Detail())
}

// List collects diagnostics, so that one run reports every problem.
type List []Diagnostic

// Add appends diagnostics.
func (l *List) Add(diagnostics ...Diagnostic) {
	*l = append(*l, diagnostics...)
}

// HasErrors reports whether any diagnostic is an error.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == SeverityError })
}

// Has reports whether any diagnostic has the code.
func (l List) Has(code Code) bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Code == code })
}

// Distinct returns the list without repeats, in order.
func (l List) Distinct() List {
	seen := make(map[string]bool, len(l))
	return slices.DeleteFunc(slices.Clone(l), func(d Diagnostic) bool {
		text := d.Error()
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}

// Err joins the errors of the list. It is nil if there are none.
func (l List) Err() error {
	var errs []error
	for _, d := range l {
		if d.Severity == SeverityError {
			errs = append(errs, d)
		}
	}
	return errors.Join(errs...)
}

// From returns the diagnostics that err carries, joined or wrapped. Any other
// error becomes one with the fallback code.
func From(err error, fallback Code) List {
	if err == nil {
		return nil
	}
	d, carried := errors.AsType[Diagnostic](err)
	if !carried {
		return List{Errorf(fallback, "%s", err)}
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return List{d}
	}
	var list List
	for _, part := range joined.Unwrap() {
		list.Add(From(part, fallback)...)
	}
	return list
}

// WithoutLines returns the list without some source lines, which may hold a secret.
func (l List) WithoutLines(lines []string) List {
	l = slices.Clone(l)
	for i, d := range l {
		if slices.Contains(lines, d.Place.Source) {
			l[i].Place.Source = ""
		}
	}
	return l
}
