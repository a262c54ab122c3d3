package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// The defaults of --timeout.
const (
	writeTimeout = 10 * time.Minute
	readTimeout  = 2 * time.Minute
)

func addTimeoutFlag(cmd *cobra.Command, timeout *time.Duration, defaultTimeout time.Duration) {
	*timeout = defaultTimeout
	cmd.Flags().Var((*duration)(timeout), "timeout", "The time limit of the whole command, or 0 for none")
}

// withTimeout runs the part of a command that uses the network, under a context that the timeout and Ctrl-C cancel.
// A command reads its input before this, so that Ctrl-C still ends one that waits for standard input.
func (a *app) withTimeout(ctx context.Context, timeout time.Duration, work func(context.Context) diag.List) diag.List {
	interruptible, stop := cancelOnSignal(ctx)
	defer stop()
	ctx = interruptible
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	problems := work(a.printer.withLog(ctx))
	a.outcome.interrupted = interruptible.Err() != nil
	return problems
}

// cancelOnSignal returns a context that Ctrl-C cancels. A second Ctrl-C ends the process at once.
func cancelOnSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it
		signals = append(signals, syscall.SIGHUP)
	}
	signalled, stop := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(signalled, stop)
	// A reader that closes the pipe, such as head, must not kill the run halfway.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	return signalled, func() {
		signal.Stop(brokenPipe)
		stop()
	}
}
