package provider

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/engine/files"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// fileDigestsAttribute is the attribute that ties a plan to the files that it was made
// from. Terraform plans again before it applies, and gives the provider nothing
// of the first plan. It does compare the two, and so names a file that has changed.
const fileDigestsAttribute = "file_digests"

// fileDigestsValue is null for a composition without files, and unknown for one that cannot be loaded yet.
func fileDigestsValue(loaded *engine.Composition) tftypes.Value {
	if loaded == nil {
		return tfvalue.Unknown(mapOfStrings)
	}
	if len(loaded.Files) == 0 {
		return tfvalue.Null(mapOfStrings)
	}
	digests := map[string]tftypes.Value{}
	for path, digest := range loaded.Files {
		digests[path] = tfvalue.TextOrNull(digest)
	}
	return tftypes.NewValue(mapOfStrings, digests)
}

// recordedFiles reads the attribute. It is empty if that is absent, null or unknown.
func recordedFiles(attributes tfvalue.Attributes) files.Digests {
	entries, digests := attributes.Nested(fileDigestsAttribute), files.Digests{}
	for path := range entries {
		digests[path] = entries.Text(path)
	}
	return digests
}

// changedFiles refuses a composition whose files are not those that its typekro_composition was planned with.
func changedFiles(recorded files.Digests, loaded *engine.Composition) diag.List {
	if loaded == nil {
		return nil
	}
	// The resource may have been put through merge(), and so may rightly name other files.
	changed := slices.DeleteFunc(slices.Sorted(maps.Keys(recorded)), func(path string) bool {
		digest, isRead := loaded.Files[path]
		return digest == recorded[path] || !isRead && !files.IsMissing(path)
	})
	if len(changed) == 0 {
		return nil
	}
	return diag.List{diag.Errorf(diag.FileChanged, "%s changed after the plan was made", diag.Quoted(changed)).At(diag.Argument("composition")).
		Fix("Plan again, or put the files back as they were. Nothing was written.")}
}

// withMissingFilesAsWarnings is for the steps that also come before a refresh
// or a destroy, neither of which needs a file.
func withMissingFilesAsWarnings(problems diag.List) diag.List {
	problems = slices.Clone(problems)
	for i, problem := range problems {
		if problem.Code == diag.FileNotFound {
			problems[i].Severity = diag.SeverityWarning
			problems[i].Remedy += "\n\nAn apply fails without it. A refresh or a destroy does not need it."
		}
	}
	return problems
}

// onlyLacksAppliedFiles reports whether all that is wrong is that files of the last apply are gone.
func onlyLacksAppliedFiles(applied files.Digests, problems diag.List) bool {
	isOtherError := func(d diag.Diagnostic) bool { return d.Severity == diag.SeverityError && d.Code != diag.FileNotFound }
	return problems.HasErrors() && !slices.ContainsFunc(problems, isOtherError) &&
		slices.ContainsFunc(slices.Collect(maps.Keys(applied)), files.IsMissing)
}

// planWithoutFiles plans a resource whose files have been removed since it was
// applied. A destroy begins with an ordinary plan, so that must not fail. The
// result is an update that changes no object, and whose apply reports the error.
func planWithoutFiles(t resourceType, config, before, proposed tfvalue.Attributes) tfvalue.Attributes {
	planned := maps.Clone(proposed)
	for name, value := range proposed {
		if config[name].IsNull() && !value.IsKnown() {
			planned[name] = before[name]
		}
	}
	planned[t.phaseAttribute()] = tfvalue.Unknown(tftypes.String)
	return planned
}
