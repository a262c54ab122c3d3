package hclexpr

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// reporter collects the diagnostics of a file. Its methods that report one return invalid.
type reporter struct {
	source Source
	// at is the range of the expression that is being lowered.
	at       hcl.Range
	problems diag.List
}

// moveTo sets the range at which diagnostics are reported, until back is called.
func (r *reporter) moveTo(at hcl.Range) (back func()) {
	previous := r.at
	r.at = at
	return func() { r.at = previous }
}

func (r *reporter) place() diag.Place { return r.source.Place(r.at) }

func (r *reporter) report(d diag.Diagnostic) value {
	r.problems.Add(d.At(r.place()))
	return invalid
}

func (r *reporter) tooDeep() value { return r.report(document.TooDeep(r.place())) }

// fail reports an error that Terraform would report too, and that try can catch.
func (r *reporter) fail(format string, args ...any) value {
	return r.report(diag.Errorf(diag.ExpressionFailed, format, args...))
}

// refuse reports an expression that Terraform can compute, but a composition cannot.
func (r *reporter) refuse(reason, remedy string) value {
	return r.report(diag.Errorf(diag.HCLUnsupported, "%s", reason).Fix("%s", remedy))
}

func (r *reporter) refuseRounded() value {
	return r.refuse("this may hold a quotient such as 1/3, which Terraform writes with more digits than CEL has", "Round the quotient with floor() or ceil().")
}

// mismatch reports that v is not what belongs in its place.
func (r *reporter) mismatch(v value, wanted string) value {
	code := diag.ExpressionType
	if v.constant != nil {
		code = diag.ExpressionFailed
	}
	if v.at.Start.Line > 0 {
		defer r.moveTo(v.at)()
	}
	return r.report(diag.Errorf(code, "this is %s, and %s belongs here", v.typ, wanted))
}

func (r *reporter) wrongCount(name string, minArgs, maxArgs int) value {
	count := fmt.Sprintf("%d to %d arguments", minArgs, maxArgs)
	switch maxArgs {
	case unlimited:
		count = fmt.Sprintf("%d or more arguments", minArgs)
	case 1:
		count = "one argument"
	case minArgs:
		count = fmt.Sprintf("%d arguments", minArgs)
	}
	return r.report(diag.Errorf(diag.ExpressionType, "%s() takes %s", name, count))
}
