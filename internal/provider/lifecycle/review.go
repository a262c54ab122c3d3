package lifecycle

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// The remedies for a plan that prevent_deletion refuses. An update goes by the
// configuration's list. A delete is given no configuration, and goes by the state's.
const (
	unprotectInConfiguration = `Undo the edit, or take the name out of prevent_deletion. To keep the object and stop managing it, give its entry lifecycle = { deletion = "retain" }.`
	unprotectInState         = "To delete them, first take the name out of prevent_deletion and apply that by itself. Nothing was changed."
)

// ReviewUpdate returns what an update does to the objects, with the warning that
// names the deletions, or with the error if prevent_deletion forbids one.
func (s *State) ReviewUpdate(wanted Wanted) (changes.Set, diag.List) {
	before := s.Snapshot()
	set := changes.Compare(before, wanted.Snapshot)
	// KRO deletes a child as soon as it sees a new graph or new data, and no apply can hold it back.
	violations := changes.Protect(wanted.Protected, before, wanted.Snapshot).Violations(set, s.Record.Target != policy.KRO && wanted.Identity.Target != policy.KRO)
	if len(violations) > 0 {
		return set, changes.Refusal(s.Owner(), violations, unprotectInConfiguration)
	}
	if s.Moves(wanted) {
		return set, append(changes.Warning(s.Owner(), set.WithoutMove()), s.moveWarning(wanted.Identity.Target))
	}
	return set, changes.Warning(s.Owner(), set)
}

// ReviewReplacement is ReviewUpdate for a resource that Terraform deletes and creates again.
func (s *State) ReviewReplacement(wanted Wanted) (changes.Set, diag.List) {
	if s.isResumedBy(wanted.Identity) {
		return s.ReviewUpdate(wanted)
	}
	before := s.Snapshot()
	set := changes.Recreate(before, wanted.Snapshot)
	violations := changes.Protect(slices.Concat(s.Protected, wanted.Protected), before, wanted.Snapshot).Violations(set, false)
	if len(violations) > 0 {
		return set, changes.Refusal(s.Owner(), violations, "The instance is to be replaced. "+unprotectInState)
	}
	return set, changes.Warning(s.Owner(), set)
}

// ReviewDestroy returns the warning that names what a destroy deletes, or the error if prevent_deletion forbids it.
func (s *State) ReviewDestroy() diag.List {
	before := s.Snapshot()
	set := changes.Compare(before, changes.Snapshot{})
	if violations := changes.Protect(s.Protected, before).Violations(set, false); len(violations) > 0 {
		return changes.Refusal(s.Owner(), violations, unprotectInState)
	}
	return changes.Warning(s.Owner(), set)
}

// Approval returns what the apply of wanted may delete, replace and adopt. It
// follows from the same two states as the plan did. A nil state has no objects.
func (s *State) Approval(wanted Wanted) *changes.Approval {
	before := s.Snapshot()
	return changes.Approve(before, wanted.Snapshot, changes.Protect(wanted.Protected, before, wanted.Snapshot))
}

// DestroyApproval is Approval for a delete.
func (s *State) DestroyApproval() *changes.Approval {
	before := s.Snapshot()
	return changes.ApproveDestroy(before, changes.Protect(s.Protected, before))
}

// refusals are the errors of a dry run that the apply reports too, before the object is changed.
var refusals = []diag.Code{diag.WriteRefused, diag.ImmutableField, diag.ObjectExists, diag.FieldConflict, diag.SharedMismatch, diag.KindTaken, diag.MoveRefused}

// AfterFailedApply turns a dry run's refusals into warnings, for a configuration whose
// apply has failed already. A destroy begins with an ordinary plan, which a
// provider cannot tell from any other, and an error there would stop it.
func AfterFailedApply(problems diag.List) diag.List {
	problems = slices.Clone(problems)
	for i, problem := range problems {
		if problem.Severity == diag.SeverityError && slices.Contains(refusals, problem.Code) {
			problems[i].Severity = diag.SeverityWarning
			problems[i].Message += ". The last apply of this configuration failed, and so will the next one"
		}
	}
	return problems
}
