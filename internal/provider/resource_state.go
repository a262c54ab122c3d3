package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// loadState reads the shared attributes of a resource that exists.
func loadState(ctx context.Context, t resourceType, attributes tfvalue.Attributes, stored privateState) (*lifecycle.State, diag.List) {
	private, problems := loadPrivate(ctx, stored)
	record := attributes.Nested("record")
	state := &lifecycle.State{
		ID:        attributes.Text("id"),
		Phase:     artifact.Phase(attributes.Text(t.phaseAttribute())),
		Objects:   objectsOf(attributes),
		Details:   detailsOf(attributes),
		Private:   private,
		Protected: attributes.Texts(changes.ProtectionArgument),
		Record: lifecycle.Record{
			Version: record.Int("version"), Token: record.Text("token"), Cluster: record.Text("cluster"), Resumable: record.Bool("resumable"),
			Form: lifecycle.Form{
				Group: record.Text("group"), Kind: record.Text("kind"),
				Scope: policy.Scope(record.Text("scope")), Target: policy.Target(record.Text("target")),
			},
		},
	}
	return state, append(problems, state.Check()...)
}

// objectsOf reads the preview. An entry that is unknown reads as null.
func objectsOf(attributes tfvalue.Attributes) preview.Stored {
	entries, objects := attributes.Nested("objects"), preview.Stored{}
	for node := range entries {
		objects[node] = preview.Text{JSON: entries.Text(node)}
	}
	return objects
}

// stateAttributes is the inverse of loadState.
func stateAttributes(t resourceType, state *lifecycle.State) tfvalue.Attributes {
	objects := state.Objects
	if objects == nil {
		objects = preview.Stored{}
	}
	return tfvalue.Attributes{
		"id":               tfvalue.TextOrNull(state.ID),
		t.phaseAttribute(): tfvalue.TextOrNull(string(state.Phase)),
		"objects":          objectsValue(objects),
		detailsAttribute:   detailsValue(state.Details),
		"record":           recordValue(state.Record),
	}
}

func recordValue(record lifecycle.Record) tftypes.Value {
	return tfvalue.Attributes{
		"version":   tfvalue.FromJSON(int64(record.Version)),
		"token":     tfvalue.TextOrNull(record.Token),
		"cluster":   tfvalue.TextOrNull(record.Cluster),
		"group":     tfvalue.TextOrNull(record.Group),
		"kind":      tfvalue.TextOrNull(record.Kind),
		"scope":     tfvalue.TextOrNull(string(record.Scope)),
		"target":    tfvalue.TextOrNull(string(record.Target)),
		"resumable": tfvalue.FromJSON(record.Resumable),
	}.Object()
}

var mapOfStrings = tftypes.Map{ElementType: tftypes.String}

func objectsValue(objects preview.Stored) tftypes.Value {
	if objects == nil {
		return tfvalue.Unknown(mapOfStrings)
	}
	entries := make(map[string]tftypes.Value, len(objects))
	for node, object := range objects {
		entries[node] = textValue(object)
	}
	return tftypes.NewValue(mapOfStrings, entries)
}

func textValue(text preview.Text) tftypes.Value {
	if text.Unknown {
		return tfvalue.Unknown(tftypes.String)
	}
	return tfvalue.TextOrNull(text.JSON)
}

const detailsAttribute = "object_details"

func detailsOf(attributes tfvalue.Attributes) preview.Details {
	var details preview.Details
	for name, text := range details.ByName() {
		text.JSON = attributes.Nested(detailsAttribute).Text(name)
	}
	return details
}

func detailsValue(details preview.Details) tftypes.Value {
	parts := tfvalue.Attributes{}
	for name, text := range details.ByName() {
		parts[name] = textValue(*text)
	}
	if details == preview.UnknownDetails() {
		return tfvalue.Unknown(parts.Object().Type())
	}
	return parts.Object()
}

// liveStatusAttributes holds what a resource shows of a live status, or nothing if that is nil.
func liveStatusAttributes(t resourceType, status map[string]any) tfvalue.Attributes {
	if status == nil {
		return nil
	}
	return t.statusAttributes(tfvalue.FromJSON(status))
}
