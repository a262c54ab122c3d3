package tfvalue

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// SecretsArgument holds the values of the sensitive inputs. Nothing points at
// it, since the CLI quotes the lines that a diagnostic points at.
const SecretsArgument = "secrets_wo"

// Diagnostics returns the errors and warnings, each pointing at its argument. If an inline
// secret is refused, none points anywhere, as the CLI would quote the lines with the secret.
func Diagnostics(problems diag.List) tfdiag.Diagnostics {
	var converted tfdiag.Diagnostics
	quotable := !slices.ContainsFunc(problems, func(d diag.Diagnostic) bool {
		return d.Code == diag.InlineSecret && d.Severity == diag.SeverityError
	})
	for _, problem := range problems.Distinct() {
		var d tfdiag.Diagnostic
		switch problem.Severity {
		case diag.SeverityError:
			d = tfdiag.NewErrorDiagnostic(summaryAndDetail(problem))
		case diag.SeverityWarning:
			d = tfdiag.NewWarningDiagnostic(summaryAndDetail(problem))
		default:
			continue
		}
		if steps := problem.Place.Argument; quotable && len(steps) > 0 && steps[0] != SecretsArgument {
			d = tfdiag.WithPath(attributePath(steps), d)
		}
		converted = append(converted, d)
	}
	return converted
}

// objectWarnings are the warnings that say what becomes of an object. The CLI shows only
// the first of those with one summary, and none of these may be hidden.
var objectWarnings = []diag.Code{
	diag.ImmutableField, diag.ObjectAdopted, diag.ObjectRetained, diag.PrunedUnseen, diag.DestructivePlan, diag.NotInPlan, diag.KeptForReplacement,
	diag.InstanceFailed, diag.InstanceNotReady, diag.TargetMove, diag.Restored, diag.NotRestored, diag.SpecUnrecorded,
}

func summaryAndDetail(problem diag.Diagnostic) (summary, detail string) {
	summary, detail = fmt.Sprintf("%s [%s]", problem.Code.Title(), problem.Code), problem.Detail()
	if problem.Severity == diag.SeverityWarning && slices.Contains(objectWarnings, problem.Code) {
		return summary + ": " + problem.Message, strings.TrimPrefix(detail, problem.Message+"\n\n")
	}
	return summary, detail
}

// attributePath keeps an argument and one key or index. The CLI finds no
// deeper place in the source, and would point at the whole block or at a
// top-level argument that is named like the last step. The detail has the rest.
func attributePath(steps []string) path.Path {
	argument := path.Root(steps[0])
	if len(steps) == 1 {
		return argument
	}
	if index, err := strconv.Atoi(steps[1]); err == nil && index >= 0 {
		return argument.AtListIndex(index)
	}
	return argument.AtMapKey(steps[1])
}

// FunctionError joins the errors, or is nil if there are none. A function cannot warn.
func FunctionError(problems diag.List) *function.FuncError {
	var texts []string
	for _, problem := range problems.Distinct() {
		if problem.Severity == diag.SeverityError {
			texts = append(texts, problem.Error())
		}
	}
	if texts == nil {
		return nil
	}
	// The CLI adds a full stop.
	return function.NewFuncError(strings.TrimSuffix(strings.Join(texts, "\n\n"), "."))
}
