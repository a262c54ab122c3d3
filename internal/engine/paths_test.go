package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

const (
	settingsManifest = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {run: '${HOME}', on: x}\n"
	appHCL           = `composition {
  name = "app"
  kind = "App"
}
resource "bundle" {
  BODY
}
status { name = configMapSettings.metadata.name }
`
	appRGD = `apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: app}
spec:
  schema: {apiVersion: v1alpha1, kind: App}
  resources:
    - {id: note, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${schema.metadata.name}"}}}
`
)

// folderWith returns a new folder that has the files, given as names and texts in turn.
func folderWith(t *testing.T, namesAndTexts ...string) string {
	t.Helper()
	folder := t.TempDir()
	for pair := range slices.Chunk(namesAndTexts, 2) {
		path := filepath.Join(folder, pair[0])
		err := os.MkdirAll(filepath.Dir(path), 0o750)
		if err == nil {
			err = os.WriteFile(path, []byte(pair[1]), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func loadFromScratch(arguments object) (*Composition, diag.List) {
	return new(Engine).Load(expr.FromJSON(arguments).With("revision", expr.String("1")))
}

func TestAPathGivesTheDigestsOfItsText(t *testing.T) {
	withFiles := strings.Replace(appHCL, "BODY", `files = ["../manifests", "../manifests/*.yaml"]`, 1)
	withText := strings.Replace(appHCL, "BODY", "manifests = <<EOT\n"+strings.ReplaceAll(settingsManifest, "${", "$${")+"EOT", 1)
	folder := folderWith(t, "manifests/settings.yaml", settingsManifest, "app/app.hcl", withFiles, "rgd.yaml", appRGD,
		"windows/manifests/settings.yaml", "\ufeff# A comment\r\n"+strings.ReplaceAll(settingsManifest, "\n", "\r\n"), "windows/app/app.hcl", withFiles,
		"over.yaml", "source_file: app/app.hcl",
		"outer.yaml", "{name: outer, kind: Outer, resources: {inner: {composition: {source_file: rgd.yaml}}}}")
	at := func(name string) object { return object{"source_file": filepath.Join(folder, name)} }
	digestsOf := func(arguments object) []string {
		c, problems := loadFromScratch(arguments)
		deployment, found := Instance(c, expr.FromJSON(object{"name": "one"}), "terraform")
		if deployment == nil {
			t.Fatal(problems, found)
		}
		return []string{c.Digest, deployment.Plan.SemanticContent, deployment.Plan.PlanIdentity, deployment.Plan.CompiledArtifact}
	}
	for name, pair := range map[string][2]object{
		"HCL, with paths from its own folder": {at("app/app.hcl"), {"source_hcl": withText}},
		"another path and encoding":           {at("windows/app/app.hcl"), {"source_hcl": withText}},
		"a file that names another":           {at("over.yaml"), {"source_hcl": withText}},
		"extended":                            {{"extends": at("app/app.hcl")}, {"source_hcl": withText}},
		"an RGD":                              {at("rgd.yaml"), {"source_yaml": appRGD}},
		"nested":                              {at("outer.yaml"), {"name": "outer", "kind": "Outer", "resources": object{"inner": object{"composition": object{"source_yaml": appRGD}}}}},
	} {
		if diff := cmp.Diff(digestsOf(pair[1]), digestsOf(pair[0])); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestFaultsOfPaths(t *testing.T) {
	folder := folderWith(t, "loop.yaml", "source_file: loop.yaml", "empty.yaml", "", "bad/a.yaml", "a: b\n\tc: d",
		"missing.hcl", strings.Replace(appHCL, "BODY", `files = "none"`, 1),
		"kustomize/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", "kustomize/kustomization.yaml", "resources: [settings.yaml]")
	at := func(name string) object { return object{"source_file": filepath.Join(folder, name)} }
	entry := func(files any) object {
		return object{"name": "app", "kind": "App", "resources": object{"bundle": object{"files": files}}}
	}
	for name, test := range map[string]struct {
		arguments object
		want      []diag.Code
		file      string
		loads     bool
	}{
		"no such file":           {arguments: at("none.hcl"), want: []diag.Code{diag.FileNotFound}},
		"a folder":               {arguments: at("bad"), want: []diag.Code{diag.UnreadableFile}},
		"an empty file":          {arguments: at("empty.yaml"), want: []diag.Code{diag.InvalidArgument}, file: "empty.yaml"},
		"a cycle":                {arguments: at("loop.yaml"), want: []diag.Code{diag.LimitExceeded}, file: "loop.yaml"},
		"a text for a path":      {arguments: object{"source_file": appRGD}, want: []diag.Code{diag.InvalidArgument}},
		"two starting points":    {arguments: object{"source_file": "a", "source_yaml": appRGD}, want: []diag.Code{diag.InvalidArgument}},
		"ids of missing files":   {arguments: at("missing.hcl"), want: []diag.Code{diag.FileNotFound}, file: "missing.hcl"},
		"a malformed manifest":   {arguments: entry(filepath.Join(folder, "bad")), want: []diag.Code{diag.InvalidText}, file: "a.yaml"},
		"an object for a path":   {arguments: entry([]any{object{}}), want: []diag.Code{diag.InvalidArgument}},
		"a kustomization":        {arguments: entry(filepath.Join(folder, "kustomize")), want: []diag.Code{diag.InvalidArgument}, loads: true},
		"an unknown path":        {arguments: entry([]any{expr.Unknown{}})},
		"an unknown source_file": {arguments: object{"source_file": expr.Unknown{}}},
	} {
		c, problems := loadFromScratch(test.arguments)
		var got []diag.Code
		for _, problem := range problems {
			if problem.Severity == diag.SeverityInfo {
				continue
			}
			got = append(got, problem.Code)
			if !strings.HasSuffix(problem.Place.File, test.file) {
				t.Errorf("%s: the error is at %s", name, problem.Place)
			}
		}
		if !slices.Equal(got, test.want) || (c != nil) != test.loads {
			t.Errorf("%s: loaded is %t, with %v", name, c != nil, problems)
		}
	}
}
