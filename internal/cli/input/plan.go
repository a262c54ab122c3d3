package input

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// maxPlanSize bounds the JSON of a plan, which holds the whole state three times.
const maxPlanSize = 512 << 20

// The types of resource that have objects.
const (
	instanceType    = "typekro_instance"
	compositionType = "typekro_composition"
	bootstrapType   = "typekro_runtime_bootstrap"
)

// PlannedResource is what a plan does to the objects of one resource.
type PlannedResource struct {
	Address string
	// ID is empty if it is not known yet.
	ID      string
	Changes changes.Set
}

// shownPlan is the part of the output of show -json that is read.
type shownPlan struct {
	FormatVersion   string           `json:"format_version"`
	PlannedValues   *struct{}        `json:"planned_values"`
	Errored         bool             `json:"errored"`
	ResourceChanges []resourceChange `json:"resource_changes"`
}

// Plan reads the output of show -json, and returns the resources whose objects change.
func (f *Files) Plan(path string) ([]PlannedResource, diag.List) {
	shown, problems := f.shownPlan(path)
	if problems.HasErrors() {
		return nil, problems
	}
	var resources []PlannedResource
	schemas := preview.Schemas{}
	for _, resource := range shown.ResourceChanges {
		if resource.Mode != "managed" || !slices.Contains([]string{instanceType, compositionType, bootstrapType}, resource.Type) {
			continue
		}
		planned, problems := resource.read(schemas)
		if problems.HasErrors() {
			return nil, problems
		}
		if len(planned.Changes) > 0 {
			resources = append(resources, planned)
		}
	}
	for _, resource := range resources {
		restoreSchemas(resource.Changes, schemas)
	}
	return resources, nil
}

func (f *Files) shownPlan(path string) (shownPlan, diag.List) {
	var shown shownPlan
	name := displayName(path)
	refuse := func(code diag.Code, format string, args ...any) (shownPlan, diag.List) {
		return shown, diag.List{diag.Errorf(code, format, args...).Fix("Save a plan with tofu plan -out=tfplan, and give the output of tofu show -json tfplan.")}
	}
	data, err := f.read("FILE", path, maxPlanSize)
	switch {
	case err != nil:
		return refuse(diag.UnreadableFile, "cannot read %s: %s", name, err)
	case len(data) > maxPlanSize:
		return shown, diag.List{diag.Errorf(diag.LimitExceeded, "%s is over the limit of %d MiB", name, maxPlanSize>>20)}
	case bytes.HasPrefix(data, []byte("PK")):
		return refuse(diag.InvalidDocument, "%s is a saved plan, and not its JSON", name)
	}
	// PowerShell redirects output as UTF-16, with a byte order mark.
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil {
		err = json.Unmarshal(data, &shown)
	}
	switch {
	case err != nil:
		return refuse(diag.InvalidDocument, "%s is not the JSON of a plan: %s", name, err)
	case shown.FormatVersion == "" || shown.PlannedValues == nil && shown.ResourceChanges == nil:
		return refuse(diag.InvalidDocument, "%s is not the JSON of a plan: it has no format_version, or no planned_values", name)
	case !strings.HasPrefix(shown.FormatVersion, "1."):
		return shown, diag.List{diag.Errorf(diag.UnsupportedVersion, "%s has format version %s, and this release reads version 1", name, shown.FormatVersion).Fix("Upgrade typekro.")}
	case shown.Errored:
		return shown, diag.List{diag.Errorf(diag.InvalidDocument, "the plan in %s failed, so it does not hold all changes", name).Fix("Fix the errors of the plan, and plan again.")}
	}
	return shown, nil
}
