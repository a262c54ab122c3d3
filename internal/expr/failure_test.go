package expr

import (
	"errors"
	"testing"
)

func TestFailureStopsWithItsMessage(t *testing.T) {
	const message = `the "size" is wrong`
	_, err := Failure(message).Value().Eval(nil)
	failed, ok := errors.AsType[*Error](err)
	if !ok || failed.Pending || failed.Cause.Error() != message {
		t.Fatalf("got %v, want a hard failure that says %s", err, message)
	}
}
