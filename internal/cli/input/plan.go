package input

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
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

type resourceChange struct {
	Address, Mode, Type, Deposed string

	Change struct {
		Actions []string
		// They differ from type to type, and those of other providers need not be decoded.
		Before, After json.RawMessage
		AfterUnknown  json.RawMessage `json:"after_unknown"`
	}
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
	name := path
	if path == stdinPath {
		name = stdinName
	}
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
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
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

// attributes are those of a resource that the change set follows from.
type attributes struct {
	ID         string
	Phase      artifact.Phase
	ApplyPhase artifact.Phase `json:"apply_phase"`
	Target     policy.Target
	Objects    map[string]string
	Details    map[string]string `json:"object_details"`
	Record     struct{ Resumable bool }
}

// unknowns say which attributes are not known: each is true, or says so of its keys.
type unknowns struct {
	Objects any
	Details any `json:"object_details"`
}

func (r resourceChange) read(schemas preview.Schemas) (PlannedResource, diag.List) {
	planned := PlannedResource{Address: r.Address}
	if r.Type == compositionType {
		collectSchemas(r.Change.Before, schemas)
		collectSchemas(r.Change.After, schemas)
	}
	actions := r.Change.Actions
	creates, deletes := slices.Contains(actions, "create"), slices.Contains(actions, "delete")
	if !creates && !deletes && !slices.Contains(actions, "update") {
		return planned, nil
	}
	var old, now attributes
	var unknown unknowns
	if err := errors.Join(decodeIfGiven(r.Change.Before, &old), decodeIfGiven(r.Change.After, &now), decodeIfGiven(r.Change.AfterUnknown, &unknown)); err != nil {
		return planned, diag.List{diag.Errorf(diag.InvalidDocument, "cannot read the change of %s: %s", r.Address, err).Fix("Use the typekro command of the same release as the provider.")}
	}
	if slices.Contains(actions, "forget") {
		old = attributes{}
	}
	before := old.snapshot(unknowns{}, changes.Snapshot{})
	after := now.snapshot(unknown, before)
	if now.ID != "" {
		after.Target = cmp.Or(now.Target, policy.Direct) // one that its file puts on kro keeps its RGD
	}
	planned.ID = cmp.Or(now.ID, old.ID)

	// These replacements go on with the objects that are there.
	resumes := now.ID == old.ID && (old.Record.Resumable || r.Type == compositionType || actions[0] == "create")
	if creates && deletes && !resumes {
		planned.Changes = changes.Recreate(before, after)
	} else {
		planned.Changes = changes.Compare(before, after)
	}
	if r.Deposed != "" {
		planned.Address += " (deposed " + r.Deposed + ")"
	}
	return planned, nil
}

func decodeIfGiven(data json.RawMessage, into any) error {
	if len(data) == 0 || data[0] != '{' {
		return nil
	}
	return json.Unmarshal(data, into)
}

func (a attributes) snapshot(unknown unknowns, before changes.Snapshot) changes.Snapshot {
	var details preview.Details
	given := texts(a.Details, unknown.Details)
	for name, text := range details.ByName() {
		if *text = given[name]; given == nil {
			text.Unknown = true
		}
	}
	owner, _ := artifact.ParseOwner(a.ID) // an unknown one has no namespace
	snapshot := texts(a.Objects, unknown.Objects).Snapshot(details, owner.Namespace, before)
	snapshot.Incomplete = a.Phase == artifact.PhaseIncomplete || a.ApplyPhase == artifact.PhaseIncomplete
	return snapshot
}

// texts joins the known and the unknown strings of an attribute. It is nil if the whole is unknown.
func texts(known map[string]string, unknown any) preview.Stored {
	if unknown == true {
		return nil
	}
	joined := preview.Stored{}
	for key, text := range known {
		joined[key] = preview.Text{JSON: text}
	}
	keys, _ := unknown.(map[string]any)
	for key, isUnknown := range keys {
		if isUnknown == true {
			joined[key] = preview.Text{Unknown: true}
		}
	}
	return joined
}

// collectSchemas finds the CRDs in a composition's arguments, as objects or as YAML.
// A preview holds only the digest of a large schema.
func collectSchemas(arguments json.RawMessage, schemas preview.Schemas) {
	const keyword = "openAPIV3Schema"
	var tree map[string]any
	if !bytes.Contains(arguments, []byte(keyword)) || canon.Unmarshal(arguments, &tree) != nil {
		return
	}
	delete(tree, "objects")
	schemas.Collect(tree)
	for _, leaf := range expr.FromJSON(tree).Leaves() {
		if text, _ := leaf.Text(); strings.Contains(text, keyword) {
			documents, _ := document.Read([]byte(text), diag.Place{}) // a text that is not YAML has no CRD
			schemas.Collect(expr.List(documents...).JSON())
		}
	}
}

func restoreSchemas(set changes.Set, schemas preview.Schemas) {
	for i, change := range set {
		if kinds.IsCRD(change.Ref.GroupKind()) && len(change.Fields) > 0 {
			set[i].Before, set[i].After = schemas.Restore(change.Before, change.After)
			set[i].Fields = changes.Diff(set[i].Before, set[i].After)
		}
	}
}
