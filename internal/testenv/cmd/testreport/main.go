// Command testreport runs go test with its own arguments, and fails if a test
// fails or is skipped, or if a cell of the conformance registry is not proven.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/conformance"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/testreport"
)

func main() {
	registry := flag.String("conformance", "", "the registry whose tests must all run and pass")
	flag.Parse()
	passed, err := run(os.Stdout, *registry, flag.Args())
	if err != nil {
		fmt.Fprintln(os.Stderr, "testreport:", err)
	}
	if !passed {
		os.Exit(1)
	}
}

func run(out io.Writer, registryFile string, args []string) (passed bool, err error) {
	var registry conformance.Registry
	if registryFile != "" {
		registry, err = conformance.Load(registryFile)
		if err != nil {
			return false, err
		}
	}
	module, err := exec.Command("go", "list", "-m").Output()
	if err != nil {
		return false, fmt.Errorf("find the module: %w", err)
	}
	report := testreport.New(out, strings.TrimSpace(string(module)))
	if err := goTest(report, args); err != nil && !report.Failed() {
		report.Fail("go test: " + err.Error())
	}
	unproven := registry.Unproven(report.Passed)
	for _, gap := range unproven {
		report.Fail(gap)
	}
	if registryFile != "" && len(unproven) == 0 {
		fmt.Fprintf(out, "ok    conformance (%d fixtures, %d cells)\n", len(registry.Fixtures), registry.ProvenCells())
	}
	report.Summarize()
	return !report.Failed(), nil
}

func goTest(report *testreport.Report, args []string) error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	return errors.Join(report.Read(events), cmd.Wait())
}
