package tfcli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestWorkspaceFollowsAResourceThroughItsLife(t *testing.T) {
	t.Parallel()
	Each(t, func(t *testing.T, w *Workspace) {
		const text, address = "a ${b} %{c} \"d\"\n", `module.m.terraform_data.x["k"]`
		w.Write("m/main.tf", `
			variable "text" {}
			resource "terraform_data" "x" {
			  for_each = toset(["k"])
			  input    = var.text
			}`)
		w.Config(`
			module "m" {
			  source = "./m"
			  text   = TEXT
			}
			output "text" { value = TEXT }`, "TEXT", Quote(text))
		log := w.Trace()
		plan := w.Plan()
		if got := plan.Action(address); got != "create" || !plan.HasChanges() {
			t.Errorf("planned %q, want create", got)
		}
		if !strings.Contains(plan.Contents(), text) || !strings.Contains(log(), "[TRACE]") {
			t.Error("want the value in the plan file, and a trace log")
		}
		w.Apply(plan.File).MustSay("1 added,\n   0 changed").MustNotSay("Error")
		if diff := cmp.Diff([]any{text, text}, []any{w.Output("text"), w.Resource(address).Attributes["input"]}); diff != "" {
			t.Errorf("output and attribute (-want +got):\n%s", diff)
		}
		w.MustBeQuiet()
		w.Destroy()
		if left := w.Resources(); len(left) != 0 {
			t.Errorf("left in state: %v", left)
		}
	})
}

func TestWorkspaceReportsErrors(t *testing.T) {
	t.Parallel()
	w := New(t, Tofu)
	w.Config(`output "x" { value = var.missing }`)
	if got := w.Validate(); len(got) != 1 || got[0].Range == nil || got[0].Range.Filename != "main.tf" {
		t.Errorf("diagnostics: %+v, want one in main.tf", got)
	}
	w.PlanFails(`This variable can be declared with a variable "missing" {} block`)
}

func TestKillEndsARunWhoseEnvironmentWasClean(t *testing.T) {
	t.Setenv("KUBE_HOST", "ambient")
	w := New(t, Tofu)
	w.Config(`resource "terraform_data" "x" {
	  provisioner "local-exec" { command = "echo \"[$KUBE_HOST]\" > part && mv part started && sleep 60" }
	}`)
	run := w.StartApply()
	for started := false; !started; {
		select {
		case <-run.Done():
			t.Fatal(run.Wait())
		case <-time.After(20 * time.Millisecond):
			_, err := os.Stat(filepath.Join(w.Dir, "started"))
			started = err == nil
		}
	}
	run.Kill()
	if got := run.Wait(); got.Code != -1 || w.Read("started") != "[]\n" {
		t.Errorf("KUBE_HOST was %q, want it unset and the run killed: %s", w.Read("started"), got)
	}
}
