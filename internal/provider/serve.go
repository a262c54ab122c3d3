package provider

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
)

const address = "registry.terraform.io/typekro/typekro"

// ballast is memory that is never touched, and so never resident. The collector
// counts it as live, and lets that much more garbage gather between two runs. A
// higher GOGC would do the same for a small heap, but multiply a large one.
const ballast = 48 << 20

// Serve runs the plugin until the CLI ends it. With debug, it prints how to attach the CLI to it.
func Serve(version string, debug bool) error {
	if err := silenceUnreadLogs(); err != nil {
		return err
	}
	defer runtime.KeepAlive(make([]byte, ballast))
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
