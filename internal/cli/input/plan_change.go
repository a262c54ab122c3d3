package input

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// resourceChange is an item of resource_changes in the output of show -json.
type resourceChange struct {
	Address, Mode, Type, Deposed string

	Change struct {
		Actions []string
		// These stay raw, so that the resources of other providers are never decoded.
		Before, After json.RawMessage
		AfterUnknown  json.RawMessage `json:"after_unknown"`
		// ReplacePaths is set if the provider has asked for the replacement, as the identity changes.
		ReplacePaths []json.RawMessage `json:"replace_paths"`
	}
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

// unknowns is part of after_unknown. Each field is true if the whole attribute is unknown, or else has true for each unknown key.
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
	var prior, next attributes
	var unknown unknowns
	if err := errors.Join(decodeIfGiven(r.Change.Before, &prior), decodeIfGiven(r.Change.After, &next), decodeIfGiven(r.Change.AfterUnknown, &unknown)); err != nil {
		return planned, diag.List{diag.Errorf(diag.InvalidDocument, "cannot read the change of %s: %s", r.Address, err).Fix("Use the typekro command of the same release as the provider.")}
	}
	if slices.Contains(actions, "forget") {
		prior = attributes{}
	}
	before := prior.snapshot(unknowns{}, changes.Snapshot{})
	after := next.snapshot(unknown, before)
	if next.ID != "" {
		after.Target = cmp.Or(next.Target, policy.Direct) // A target that only the composition's file gives is not in the plan. Its RGD then stays in objects.
	}
	planned.ID = cmp.Or(next.ID, prior.ID)

	// The provider keeps the objects through these replacements: the retry of a failed create, that of
	// a composition whose identity stays, and create_before_destroy.
	isResumed := len(r.Change.ReplacePaths) == 0 && (prior.Record.Resumable || r.Type == compositionType)
	keepsObjects := next.ID == prior.ID && (isResumed || actions[0] == "create")
	if creates && deletes && !keepsObjects {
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
		*text = given[name]
		if given == nil {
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
