package report

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/go-logr/logr"

	"github.com/typekro/terraform-provider-typekro/internal/k8sops/redact"
)

// redactingSink passes on log lines with each value as redacted text, and without the empty ones.
// The executor logs only with Info.
type redactingSink struct {
	logr.LogSink
	secrets *redact.Redactor
}

// Init does nothing: the wrapped sink is in use already.
func (redactingSink) Init(logr.RuntimeInfo) {}

func (s redactingSink) Info(level int, message string, keysAndValues ...any) {
	var redacted []any
	for pair := range slices.Chunk(keysAndValues, 2) {
		if value := pair[len(pair)-1]; value != nil && !reflect.ValueOf(value).IsZero() {
			redacted = append(redacted, pair[0], s.secrets.Text(fmt.Sprint(value)))
		}
	}
	s.LogSink.Info(level, message, redacted...)
}

func (s redactingSink) WithValues(...any) logr.LogSink { return s }
func (s redactingSink) WithName(string) logr.LogSink   { return s }
