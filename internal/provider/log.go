package provider

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// withLog has the executor log through tflog. Without TF_LOG it logs nothing, which saves redacting each line.
func withLog(ctx context.Context) context.Context {
	if !isLogRead() {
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
