package conformance

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write the guide's matrix from the registry")

const (
	registryFile = "../../../test/conformance.yaml"
	guideFile    = "../../../docs/guides/conformance.md"
	// matrixHeading ends the part of the guide that is not generated.
	matrixHeading = "## The matrix\n\n"
)

func projectRegistry(t *testing.T) Registry {
	t.Helper()
	registry, err := Load(registryFile)
	if err != nil {
		t.Fatal(err)
	}
	return registry
}

func TestTheRegistryHasEveryFixture(t *testing.T) {
	want := strings.Fields(`ordered-aspects nested-defaults conditional-readiness singleton-lifecycle kro-representation-requirements
		namespace-artifact-roles stable-and-preview-identities declared-input-manifests persisted-and-hydrated-status desired-canonicalizers
		external-references runtime-closures portable-and-raw-expressions sensitive-values container-requirements harbor-provider-boundary
		omitted-versus-empty current-generation-readiness yaml-unresolved-bindings natural-typescript-analyzer-corpus third-party-target-parity
		artifact-json-roundtrip target-host-apply-matrix effect-runtime-boundary effect-installed-cohort`)
	var ids []string
	for _, fixture := range projectRegistry(t).Fixtures {
		ids = append(ids, fixture.ID)
	}
	if diff := cmp.Diff(want, ids); diff != "" {
		t.Error(diff)
	}
}

func TestTheGuideShowsTheRegistry(t *testing.T) {
	guide, err := os.ReadFile(guideFile)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(guide), matrixHeading)
	want := introduction + matrixHeading + projectRegistry(t).Markdown()
	if *update {
		if err := os.WriteFile(guideFile, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, string(guide)); diff != "" {
		t.Errorf("the guide is stale: run make generate (-want +got):\n%s", diff)
	}
}

const small = `
version: 1
fixtures:
  - id: greeting
    claim: It greets.
    proven: [{targets: [kro], forms: [live, yaml], tests: ["a.Test/{host}/{form}"]}]
    omitted: [{targets: [direct], reason: It is mute.}, {forms: [json], reason: It is no document.}]
    shared: [b.Test]
`

func TestEachCellsTestIsRequired(t *testing.T) {
	registry, err := parse([]byte(small))
	if err != nil {
		t.Fatal(err)
	}
	got := registry.Unproven(func(test string) bool { return strings.Contains(test, "terraform") || strings.Contains(test, "live") })
	want := []string{"greeting is not proven: a.Test/standalone/yaml did not run and pass", "greeting is not proven: b.Test did not run and pass"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if row := "| [greeting](#greeting) |  |  | live, yaml | live, yaml |\n"; !strings.Contains(registry.Markdown(), row) {
		t.Errorf("want %q in:\n%s", row, registry.Markdown())
	}
}

func TestARegistryThatCouldMisleadIsRefused(t *testing.T) {
	for _, c := range []struct{ old, edit, want string }{
		{"[live, yaml]", "[live]", "the cell kro/terraform/yaml must be either proven or omitted"},
		{"[json]", "[json, live]", "the cell kro/terraform/live must be either proven or omitted"},
		{"[kro]", "[kro, helm]", "there is no cell helm/terraform/live"},
		{`["a.Test/{host}/{form}"]`, "[]", "a proof needs tests"},
		{", reason: It is mute.", "", "an omission needs a reason"},
		{"shared:", "sharde:", `unknown field "sharde"`},
		{"shared: [b.Test]", "\n  - id: greeting", "the id is used twice"},
		{"version: 1", "version: 2\nnovelty: true", "the version is 2"},
		{"version: 1", "", "the version is 0"},
	} {
		if _, err := parse([]byte(strings.Replace(small, c.old, c.edit, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q the error is %v, want %q", c.edit, err, c.want)
		}
	}
}
