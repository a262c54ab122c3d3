package tfcli

import (
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// Validate returns what validate reports.
func (w *Workspace) Validate() []tfjson.Diagnostic {
	w.t.Helper()
	var output tfjson.ValidateOutput
	w.Run("validate", "-json").Decode(&output)
	return slices.DeleteFunc(output.Diagnostics, func(d tfjson.Diagnostic) bool { return d.Summary == overrideWarning })
}

// StartApply starts an apply that asks for no approval.
func (w *Workspace) StartApply(args ...string) *Running {
	w.t.Helper()
	return w.Start(append([]string{"apply", "-auto-approve"}, args...)...)
}

// Apply applies, and requires success.
func (w *Workspace) Apply(args ...string) Result {
	w.t.Helper()
	return w.StartApply(args...).Wait().MustSucceed()
}

// ApplyFails applies, and requires a failure that says each phrase.
func (w *Workspace) ApplyFails(phrases ...string) Result {
	w.t.Helper()
	return w.StartApply().Wait().MustFail(phrases...)
}

// Destroy destroys, and requires success.
func (w *Workspace) Destroy(args ...string) Result {
	w.t.Helper()
	return w.Apply(append([]string{"-destroy"}, args...)...)
}

// DestroyFails destroys, and requires a failure that says each phrase.
func (w *Workspace) DestroyFails(phrases ...string) Result {
	w.t.Helper()
	return w.StartApply("-destroy").Wait().MustFail(phrases...)
}

// Import imports, and requires success.
func (w *Workspace) Import(address, id string) Result {
	w.t.Helper()
	return w.Run("import", address, id).MustSucceed()
}
