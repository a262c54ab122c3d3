package provider

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// withLog has the executor log through tflog. Without TF_LOG it logs nothing, which saves redacting each line.
func withLog(ctx context.Context) context.Context {
	if !isLogEnabled() {
		return ctx
	}
	return logr.NewContext(ctx, logr.New(tflogSink{ctx}))
}

// tflogSink writes to the logger that the framework has put in a request's context.
type tflogSink struct{ ctx context.Context }

func (tflogSink) Init(logr.RuntimeInfo) {}

// Enabled leaves out client-go's higher levels, which quote requests.
func (tflogSink) Enabled(level int) bool { return level == 0 }

func (s tflogSink) Info(_ int, message string, keysAndValues ...any) {
	fields := map[string]any{}
	for pair := range slices.Chunk(keysAndValues, 2) {
		fields[fmt.Sprint(pair[0])] = fmt.Sprint(pair[len(pair)-1])
	}
	tflog.Info(s.ctx, message, fields)
}

func (s tflogSink) Error(err error, message string, keysAndValues ...any) {
	s.Info(0, message, append(keysAndValues, "reason", err)...)
}

func (s tflogSink) WithValues(...any) logr.LogSink { return s }
func (s tflogSink) WithName(string) logr.LogSink   { return s }

// silenceFrameworkLogs turns the framework's logs off unless some log is asked
// for. By default it writes a line for each leaf of each value, for the CLI to
// throw away, which takes a third of the time of a large plan.
func silenceFrameworkLogs() error {
	if isLogEnabled() {
		return nil
	}
	for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
		if err := os.Setenv(name, "off"); err != nil {
			return err
		}
	}
	return nil
}

// isLogEnabled reports whether any of the TF_LOG variables is set.
func isLogEnabled() bool {
	return slices.ContainsFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "TF_LOG") && !strings.HasSuffix(variable, "=") && !strings.HasSuffix(variable, "=off")
	})
}
