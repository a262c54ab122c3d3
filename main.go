// Command terraform-provider-typekro is the typekro provider for OpenTofu and Terraform.
package main

import (
	"flag"
	"log"

	"github.com/typekro/terraform-provider-typekro/internal/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "serve the plugin for a debugger, and print how to attach the CLI to it")
	flag.Parse()

	if err := provider.Serve(version, *debug); err != nil {
		log.Fatal(err)
	}
}
