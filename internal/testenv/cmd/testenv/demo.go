package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/demo"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/proc"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

const farewell = `
The cluster and its files are gone too. That was one composition, planned field by field and applied on both targets.

  ` + demo.Module + `   the module that you saw; there are more beside it
  make install               installs the provider and the CLI, for a cluster of your own
`

// runDemo builds the provider outside the checkout, and runs the demo on a cluster of its own.
func runDemo(ctx context.Context) error {
	root, err := toolchain.Root()
	if err != nil {
		return err
	}
	// Installed now, so that the demo runs without a break.
	for _, tool := range []toolchain.Tool{toolchain.Tofu, toolchain.Kubectl} {
		if _, err := toolchain.Path(ctx, tool); err != nil {
			return err
		}
	}
	dir, err := proc.TempDir("typekro-build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	provider, err := toolchain.BuildProvider(ctx, dir)
	if err != nil {
		return err
	}
	err = withCluster(ctx, func(c *cluster.Cluster) error {
		return demo.Run(ctx, demo.Options{
			Provider: provider, Kubeconfig: c.Kubeconfig, Namespace: "default",
			Module: os.DirFS(filepath.Join(root, demo.Module)), Group: "example.com",
			Out: os.Stdout, Color: term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "",
		})
	})
	if err == nil {
		fmt.Print(farewell)
	}
	return err
}
