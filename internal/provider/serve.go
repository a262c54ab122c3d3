package provider

import (
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
)

const address = "registry.terraform.io/typekro/typekro"

// Serve runs the plugin until the CLI ends it. With debug, it prints how to attach the CLI to it.
func Serve(version string, debug bool) error {
	if err := silenceUnreadLogs(); err != nil {
		return err
	}
	var options []tf6server.ServeOpt
	if debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	return tf6server.Serve(address, func() tfprotov6.ProviderServer { return NewServer(version) }, options...)
}

// silenceUnreadLogs turns the framework's logs off unless some log is asked
// for. By default it writes a line for each leaf of each value, for the CLI to
// throw away, which takes a third of the time of a large plan.
func silenceUnreadLogs() error {
	if isLogRead() {
		return nil
	}
	for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
		if err := os.Setenv(name, "off"); err != nil {
			return err
		}
	}
	return nil
}

// isLogRead reports whether any of the TF_LOG variables is set.
func isLogRead() bool {
	return slices.ContainsFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "TF_LOG") && !strings.HasSuffix(variable, "=") && !strings.HasSuffix(variable, "=off")
	})
}
