package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestFilesFromPlanToDestroy(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	w, k := tfcli.New(t, tfcli.Tofu), kube.New(t, c)
	w.Connect(c.Config())
	w.Copy(filepath.Join("..", "..", "examples", "files"))
	w.Write("versions.tf", "")
	w.Var("namespace", k.Namespace)
	w.Write("inline.tf", `resource "typekro_instance" "inline" {
  composition = { source_file = "inline/app.yaml", revision = "1" }
  name        = "inline"
  namespace   = var.namespace
}
output "graph" { value = fileexists("inline/app.yaml") ? provider::typekro::graph(typekro_composition.agent) : "" }`)
	w.PlanFails("FILE_NOT_FOUND", "inline/app.yaml")

	const settings, comment = "manifests/settings.yaml", "# only in the file\n"
	original := w.Read(settings) + comment
	w.Write(settings, original)
	w.Write("inline/app.yaml", "{name: inline, kind: Inline, resources: {all: {files: note.json}}}")
	w.Write("inline/note.json", `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "note"}}`)
	w.Apply()
	k.Get("ConfigMap", "agent").MustHave(`.data.start\.sh`, `exec agent --home "${HOME}"`)
	k.Get("ServiceAccount", "agent")
	k.Get("ConfigMap", "note")
	if graph, _ := w.Output("graph").(string); !strings.Contains(graph, "configMapAgent") || strings.Contains(w.Read(tfcli.StateFile), "only in the file") {
		t.Errorf("the function misses the files' objects, or state has their text: %s", graph)
	}
	w.Standalone("render", "-f", "inline/app.yaml", "--name", "one").MustSucceed().MustSay("name: note")

	// A saved plan that edits the file, and one that does not.
	w.Write(settings, replaced(t, original, "30s", "1m"))
	edit := w.Plan()
	edit.MustSay(`"30s" -> "1m"`)
	w.Write(settings, original)
	w.Config(w.Read("main.tf"), `  name        = "agent"`, "  name = \"agent\"\n  labels = { team = \"a\" }")
	relabel := w.Plan()
	w.Write(settings, replaced(t, original, "30s", "2m"))
	state := w.Read(tfcli.StateFile)
	w.Run("apply", edit.File).MustFail(`.file_digests["manifests/settings.yaml"]`)
	w.Write(tfcli.StateFile, state)
	w.Run("apply", relabel.File).MustFail("FILE_CHANGED", settings).MustNotSay("inconsistent")
	k.Get("ConfigMap", "agent").MustHave(".data.interval", "30s")

	for _, folder := range []string{"manifests", "inline"} {
		err := os.RemoveAll(filepath.Join(w.Dir, folder))
		if err != nil {
			t.Fatal(err)
		}
	}
	w.Apply("-refresh-only")
	w.ApplyFails("FILE_NOT_FOUND")
	k.Get("ConfigMap", "agent")
	w.Destroy()
	k.MustBeGone("ConfigMap", "agent")
	k.MustBeGone("ConfigMap", "note")
}
