package tfcli

import (
	"archive/zip"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// exitChanges is plan's detailed exit code for a plan that is not empty.
const exitChanges = 2

// Plan is a saved plan. Its Result holds the text that was shown.
type Plan struct {
	Result
	// File is the plan file, which [Workspace.Apply] takes as an argument.
	File string

	w       *Workspace
	decoded *tfjson.Plan
}

// Plan plans, and requires success.
func (w *Workspace) Plan(args ...string) *Plan {
	w.t.Helper()
	file := filepath.Join(w.t.TempDir(), "tfplan")
	result := w.Run(append([]string{"plan", "-detailed-exitcode", "-out=" + file}, args...)...)
	if result.Code != exitChanges || result.Says("[running]:") {
		result.MustSucceed()
	}
	return &Plan{Result: result, File: file, w: w}
}

// PlanFails plans, and requires a failure that says each phrase.
func (w *Workspace) PlanFails(phrases ...string) Result {
	w.t.Helper()
	return w.Run("plan").MustFail(phrases...)
}

// settlingTime is how long controllers get to finish with an instance.
const settlingTime = time.Minute

// MustBeQuiet plans, and requires no change and no warning. An instance that a controller
// is still working on is not ready for a moment, so a plan with only that warning is repeated.
func (w *Workspace) MustBeQuiet() {
	w.t.Helper()
	isAboutHealth := func(warning string) bool { return strings.Contains(warning, string(diag.InstanceNotReady)) }
	for deadline := time.Now().Add(settlingTime); ; {
		plan := w.Plan()
		if plan.HasChanges() || len(slices.DeleteFunc(plan.Warnings(), isAboutHealth)) > 0 || time.Now().After(deadline) {
			w.t.Fatalf("want a plan with no change and no warning: %s", plan)
		}
		if plan.Warnings() == nil {
			return
		}
	}
}

// HasChanges reports whether applying the plan would do anything.
func (p *Plan) HasChanges() bool { return p.Code == exitChanges }

// JSON returns the plan's machine-readable form. The first call costs a run of the CLI.
func (p *Plan) JSON() *tfjson.Plan {
	p.t.Helper()
	if p.decoded == nil {
		p.w.Run("show", "-json", p.File).MustSucceed().Decode(&p.decoded)
	}
	return p.decoded
}

// Change returns what is planned for a resource, which must be in the plan.
func (p *Plan) Change(address string) *tfjson.Change {
	p.t.Helper()
	for _, resource := range p.JSON().ResourceChanges {
		if resource.Address == address && resource.DeposedKey == "" {
			return resource.Change
		}
	}
	p.t.Fatalf("want %s in the plan: %s", address, p)
	return nil
}

// Action returns no-op, create, update, replace, delete or forget for a resource.
func (p *Plan) Action(address string) string {
	p.t.Helper()
	actions := p.Change(address).Actions
	if actions.Replace() {
		return "replace"
	}
	return string(actions[0])
}

// Contents returns all that the plan file holds, unzipped, to be searched for what must not be there.
func (p *Plan) Contents() string {
	p.t.Helper()
	archive, err := zip.OpenReader(p.File)
	p.w.check(err)
	defer archive.Close()
	var all strings.Builder
	for _, file := range archive.File {
		entry, err := file.Open()
		p.w.check(err)
		content, err := io.ReadAll(entry)
		p.w.check(err)
		all.Write(content)
	}
	return all.String()
}
