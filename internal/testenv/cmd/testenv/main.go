// Command testenv gives scripts and people the tools and the cluster that the tests use.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

const usage = `usage:
  testenv path TOOL...      print each tool's path, installing it if need be
  testenv run COMMAND...    run a command with a new cluster up
  testenv up                keep a cluster up until interrupted
  testenv demo              take an example from plan to destroy, on a new cluster`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := dispatch(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		os.Exit(1)
	}
}

func dispatch(ctx context.Context, args []string) error {
	switch {
	case len(args) > 1 && args[0] == "path":
		return printPaths(ctx, args[1:])
	case len(args) > 1 && args[0] == "run":
		return withCluster(ctx, func(c *cluster.Cluster) error { return run(ctx, c, args[1:]) })
	case len(args) == 1 && args[0] == "up":
		return withCluster(ctx, func(c *cluster.Cluster) error {
			fmt.Printf("export %s=%s\n# kubectl --kubeconfig %s\n", cluster.Variable, c.Dir, c.Kubeconfig)
			<-ctx.Done()
			return nil
		})
	case len(args) == 1 && args[0] == "demo":
		return runDemo(ctx)
	}
	return errors.New(usage)
}

func printPaths(ctx context.Context, tools []string) error {
	for _, tool := range tools {
		path, err := toolchain.Path(ctx, toolchain.Tool(tool))
		if err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}

func withCluster(ctx context.Context, use func(*cluster.Cluster) error) error {
	fmt.Fprintln(os.Stderr, "testenv: starting a cluster on loopback")
	c, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return err
	}
	return errors.Join(use(c), c.Stop())
}

func run(ctx context.Context, c *cluster.Cluster, command []string) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), cluster.Variable+"="+c.Dir)
	return cmd.Run()
}
