package provider

import (
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// warningFilter lets each warning through once in a run, as every instance would repeat it.
type warningFilter struct{ seen sync.Map }

// once drops the warnings that have been given before.
func (f *warningFilter) once(problems diag.List) diag.List { return f.onceFor("", problems) }

// onceFor drops the warnings that have been given before about the same composition.
func (f *warningFilter) onceFor(composition string, problems diag.List) diag.List {
	return slices.DeleteFunc(slices.Clone(problems), func(d diag.Diagnostic) bool {
		if d.Severity != diag.SeverityWarning {
			return false
		}
		_, seen := f.seen.LoadOrStore(composition+"\n"+d.At(diag.Place{}).Error(), true)
		return seen
	})
}

func withoutWarnings(problems diag.List) diag.List {
	return slices.DeleteFunc(problems, func(d diag.Diagnostic) bool { return d.Severity != diag.SeverityError })
}

func withoutCode(problems diag.List, code diag.Code) diag.List {
	return slices.DeleteFunc(problems, func(d diag.Diagnostic) bool { return d.Code == code })
}
