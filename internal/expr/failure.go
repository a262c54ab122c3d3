package expr

import (
	"regexp"
	"strconv"
	"strings"
)

// failurePrefix starts the text of a Failure.
const failurePrefix = "error: "

// Failure returns a term that stops the evaluation with a message. CEL has no
// function for that, but its error for a bad timestamp quotes the text, and is
// not one that KRO takes for data that may yet come.
func Failure(message string) *Term { return Call("timestamp", Const(failurePrefix+message)) }

// failureMessage returns the message of the Failure that caused err, if one did.
func failureMessage(err error) (string, bool) {
	text, _ := strconv.Unquote(strings.TrimPrefix(err.Error(), "invalid RFC 3339 timestamp "))
	return strings.CutPrefix(text, failurePrefix)
}

// celErrors holds the words of HCL for those errors of CEL's that name its own types and functions.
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
