package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// schemaVersion is that of every resource's state.
const schemaVersion = 1

// resourceSchema adds what every resource has to a resource type's own attributes.
func resourceSchema(ctx context.Context, description string, own map[string]schema.Attribute) schema.Schema {
	attributes := map[string]schema.Attribute{
		"phase": applyPhase(),
		detailsAttribute: schema.SingleNestedAttribute{
			Computed:            true,
			MarkdownDescription: "What `objects` cannot show, and `typekro changes` needs to tell what a plan does. Each part is null if it is empty.",
			Attributes: map[string]schema.Attribute{
				"policies":      computedText("JSON: by id, the deletion, adoption and replacement policies that are not the default."),
				"computed_from": computedText("JSON: by id, what the masked and live fields are computed from. Of a sensitive input only the version enters it."),
				"entries":       computedText("JSON: the ids in `objects` of each entry that has others than its own."),
				"names_digest":  computedText("A digest of the objects' kinds and names, which can be known while their fields are not."),
			},
		},
		"record": schema.SingleNestedAttribute{
			Computed:            true,
			MarkdownDescription: "What ties the resource to its objects. It holds no credential, and changes only with a create.",
			Attributes: map[string]schema.Attribute{
				"version":   schema.Int64Attribute{Computed: true, MarkdownDescription: "The format version of the record."},
				"token":     computedText("Identifies the create that made the objects. A destroy deletes only objects whose `typekro.io/token` annotation has this value."),
				"cluster":   computedText("Identifies the cluster. Null if the resource has nothing in one."),
				"group":     computedText("The API group of the composition's kind."),
				"kind":      computedText("The composition's kind."),
				"scope":     computedText("`namespaced` or `cluster`."),
				"target":    computedText("`direct` or `kro`."),
				"resumable": schema.BoolAttribute{Computed: true, MarkdownDescription: "The create failed. The replacement that retries it keeps the objects, and goes on from there."},
			},
		},
	}
	maps.Copy(attributes, own)
	const unit = " A duration such as `30s` or `1h30m`. Defaults to `10m`."
	return schema.Schema{
		Version:             schemaVersion,
		MarkdownDescription: description,
		Attributes:          attributes,
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, CreateDescription: "Time to write the objects and for them to become ready." + unit,
			Update: true, UpdateDescription: "Time to change the objects and for them to become ready." + unit,
			Delete: true, DeleteDescription: "Time for the objects to go." + unit,
			Read: true, ReadDescription: "Time to refresh, and for a plan's dry run." + unit,
		})},
	}
}

func applyPhase() schema.StringAttribute {
	return computedText("How the last apply ended: `ready`, `applied` if it did not wait, or `incomplete`, which always plans an update.")
}

func computedText(description string) schema.StringAttribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

func optionalText(description string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: description}
}

func optionalBool(description string) schema.BoolAttribute {
	return schema.BoolAttribute{Optional: true, MarkdownDescription: description}
}

func optionalValue(description string) schema.DynamicAttribute {
	return schema.DynamicAttribute{Optional: true, MarkdownDescription: description}
}

func optionalTexts(description string) schema.MapAttribute {
	return schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description}
}

func computedTexts(description string) schema.MapAttribute {
	return schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: description}
}

// applyOptions are those of an apply policy. Package source checks their
// values, so that one run reports them together with all other problems.
func applyOptions() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"strategy":               optionalText("How objects are written: `create-or-patch` (default), `server-side-apply`, `create-only` or `replace`."),
		"patch_type":             optionalText("The patch that `create-or-patch` sends: `merge` (default) or `strategic`."),
		"existing_resource":      optionalText("What to do about an object that exists and is not managed from here: `fail` (default), `warn` and leave it alone, or take it over with `patch` or `replace`."),
		"immutable_field_policy": optionalText("What to do when a field cannot be changed in place: `fail` (default), or `recreate` the object."),
		"field_manager":          optionalText("The name under which fields are written. Defaults to `typekro`."),
		"field_conflict_policy":  optionalText("What `server-side-apply` does about another manager's field: `fail` (default) or `force-owned-fields`."),
	}
}
