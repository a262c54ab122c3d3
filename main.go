// Command terraform-provider-typekro is the typekro provider for OpenTofu and
// Terraform and, run by itself, the standalone CLI.
package main

import (
	"log"
	"os"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/cli"
	"github.com/typekro/terraform-provider-typekro/internal/provider"
	"github.com/typekro/terraform-provider-typekro/internal/startup"
)

// version is set by the release build.
var version = "dev"

func main() {
	args := os.Args[1:]
	// With -debug the plugin is served for a debugger, and prints how to attach to it.
	debug := slices.Equal(args, []string{"-debug"}) || slices.Equal(args, []string{"--debug"})
	if isPlugin := len(args) == 0 && startup.IsPlugin(); !isPlugin && !debug {
		os.Exit(cli.Main(version))
	}
	if err := provider.Serve(version, debug); err != nil {
		log.Fatal(err)
	}
}
