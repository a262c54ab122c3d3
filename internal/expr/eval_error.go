package expr

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/interpreter"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Error is the failure of one expression.
type Error struct {
	// Path leads from the value that was evaluated to the expression.
	Path  Path
	Value *Value
	// Pending means that a field was missing. On live data it may yet appear.
	Pending bool
	// Cause may quote the data, secrets too: redact it before it is shown.
	Cause error
}

func (e *Error) Error() string {
	return e.Value.Quote() + ": " + e.Value.Advice(e.Cause.Error(), InHCLWords(e.Cause.Error()))
}

func (e *Error) Unwrap() error { return e.Cause }

// Diagnostic describes the failure as one of node.
func (e *Error) Diagnostic(node string) diag.Diagnostic {
	d := diag.Errorf(diag.ExpressionFailed, "%s", e).On(node, e.Path.String()).At(e.Value.Place)
	if errors.Is(e.Cause, errTooCostly) {
		d.Code = diag.LimitExceeded
	}
	if e.Pending {
		return d.Fix("Set the field, give it a default, or guard the reference with %s.", e.Value.Advice("has() or .?field.orValue(...)", "try(REFERENCE, DEFAULT)"))
	}
	return d
}

// IsPending reports whether err is that of an expression whose data is missing.
func IsPending(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Pending
}

// missingData lists the error messages for which KRO waits instead of failing.
var missingData = []string{"no such key", "no such field", "no such attribute", "index out of bounds"}

// errorOf wraps the cause of a failed evaluation of v.
func errorOf(v *Value, cause error) *Error {
	if cancelled, ok := errors.AsType[interpreter.EvalCancelledError](cause); ok && cancelled.Cause == interpreter.CostLimitExceeded {
		cause = errTooCostly
	}
	if message, ok := failureMessage(cause); ok {
		cause = errors.New(message)
	}
	pending := slices.ContainsFunc(missingData, func(text string) bool { return strings.Contains(cause.Error(), text) })
	return &Error{Value: v, Pending: pending, Cause: cause}
}

// failurePrefix starts the text of a Failure.
const failurePrefix = "error: "

// Failure returns a term that stops the evaluation with a message. CEL has no function for that, so the term
// parses the message as a timestamp. That error quotes the text, and KRO does not mistake it for missing data.
func Failure(message string) *Term { return Call("timestamp", Const(failurePrefix+message)) }

// failureMessage returns the message of the Failure that caused err, if one did.
func failureMessage(err error) (string, bool) {
	text, _ := strconv.Unquote(strings.TrimPrefix(err.Error(), "invalid RFC 3339 timestamp "))
	return strings.CutPrefix(text, failurePrefix)
}

// celErrors rewords the errors of CEL that name its own types and functions.
var celErrors = []struct {
	pattern *regexp.Regexp
	inHCL   string
}{
	{regexp.MustCompile(`^no such (?:key|field|attribute\(s\)):? (.*)`), `"$1" is not set`},
	{regexp.MustCompile(`^index out of bounds: (.*)`), "the list has no item $1"},
	{regexp.MustCompile(`^type conversion error from .* to '(double|int)'`), "a value is not a number"},
	{regexp.MustCompile(`^type conversion error from .* to '(\w+)'`), "a value cannot be converted to a $1"},
	{regexp.MustCompile(`^(no such overload|.*no matching overload|unsupported index type|got .*expected iterable|expression of type).*`), "a value has the wrong type for its use"},
}

// InHCLWords rewords an error of CEL's for an author who wrote HCL.
func InHCLWords(message string) string {
	for _, known := range celErrors {
		if known.pattern.MatchString(message) {
			return known.pattern.ReplaceAllString(message, known.inHCL)
		}
	}
	return message
}
