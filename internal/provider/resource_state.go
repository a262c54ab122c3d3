package provider

import (
	"context"
	"slices"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// Our keys in private state.
const (
	privateKey        = "typekro"
	lastConnectionKey = "typekro_connection"
	helmReleaseKey    = "typekro_helm_release"
)

// privateState is the framework's private state, whose own type is internal.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, tfdiag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) tfdiag.Diagnostics
}

func loadPrivate(ctx context.Context, stored privateState) (lifecycle.Private, diag.List) {
	data, _ := stored.GetKey(ctx, privateKey) // only a reserved key is refused
	private, problems := lifecycle.DecodePrivate(data)
	data, _ = stored.GetKey(ctx, lastConnectionKey)
	last, found := lifecycle.DecodeLastConnection(data)
	problems.Add(found...)
	data, _ = stored.GetKey(ctx, helmReleaseKey)
	release, found := lifecycle.DecodeHelmRelease(data)
	private.LastConnection, private.HelmRelease = last, release
	return private, append(problems, found...)
}

func storePrivate(ctx context.Context, stored privateState, private lifecycle.Private) tfdiag.Diagnostics {
	return slices.Concat(
		storeKey(ctx, stored, privateKey, private.Encode),
		storeKey(ctx, stored, lastConnectionKey, private.LastConnection.Encode),
		storeKey(ctx, stored, helmReleaseKey, private.EncodeHelmRelease),
	)
}

func storeKey(ctx context.Context, stored privateState, key string, encode func() ([]byte, error)) tfdiag.Diagnostics {
	data, err := encode()
	if err != nil {
		return tfvalue.Diagnostics(diag.From(err, diag.InvalidDocument))
	}
	return stored.SetKey(ctx, key, data)
}

// loadState reads the shared attributes of a resource that exists.
func (r *managed) loadState(ctx context.Context, attributes tfvalue.Attributes, stored privateState) (*lifecycle.State, diag.List) {
	private, problems := loadPrivate(ctx, stored)
	record := attributes.Nested("record")
	state := &lifecycle.State{
		ID:        attributes.Text("id"),
		Phase:     artifact.Phase(attributes.Text(r.phaseAttribute())),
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

// applyPhaseAttribute says how the last apply ended, on a resource whose phase is part of its live status.
const applyPhaseAttribute = "apply_phase"

// phaseAttribute names the attribute that says how the last apply ended.
func (r *managed) phaseAttribute() string {
	if _, isLive := r.subject.live(tfvalue.Unknown(tftypes.DynamicPseudoType))["phase"]; isLive {
		return applyPhaseAttribute
	}
	return "phase"
}

// stateAttributes is the inverse of loadState.
func (r *managed) stateAttributes(state *lifecycle.State) tfvalue.Attributes {
	objects := state.Objects
	if objects == nil {
		objects = preview.Stored{}
	}
	return tfvalue.Attributes{
		"id":               tfvalue.TextOrNull(state.ID),
		r.phaseAttribute(): tfvalue.TextOrNull(string(state.Phase)),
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

func objectsValue(objects preview.Stored) tftypes.Value {
	mapOfStrings := tftypes.Map{ElementType: tftypes.String}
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

// statusAttributes holds what a resource shows of a live status, or nothing if that is nil.
func (r *managed) statusAttributes(status map[string]any) tfvalue.Attributes {
	if status == nil {
		return nil
	}
	return r.subject.live(tfvalue.FromJSON(status))
}
