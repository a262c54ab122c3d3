package expr

import (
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
