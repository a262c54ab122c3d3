// Command bench measures the provider beside its peers, on a cluster of its own, and prints Markdown.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/bench"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

func main() {
	options := bench.Options{Progress: os.Stderr}
	parts := flag.String("parts", strings.Join(bench.Parts(), ","), "the parts to run")
	flag.IntVar(&options.Apps, "size", bench.Apps, "the number of apps, each of four objects")
	flag.IntVar(&options.Rounds, "rounds", 3, "how often each part runs")
	flag.Parse()
	options.Parts = strings.Split(*parts, ",")

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, options)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, options bench.Options) error {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: see -help", flag.Arg(0))
	}
	if err := options.Check(); err != nil {
		return err
	}
	c, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return err
	}
	results, err := bench.Run(ctx, c, options)
	fmt.Print(results.Markdown())
	return errors.Join(err, c.Stop())
}
