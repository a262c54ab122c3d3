package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// A resource's identity is its id in parts. A composition and the bootstrap have only a name.

func (r *managed) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	attributes := map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true, Description: "The name."},
	}
	if _, isInstance := r.subject.(instance); isInstance {
		attributes["group"] = identityschema.StringAttribute{RequiredForImport: true, Description: "The API group of the composition's kind, such as `kro.run`."}
		attributes["kind"] = identityschema.StringAttribute{RequiredForImport: true, Description: "The composition's kind."}
		attributes["namespace"] = identityschema.StringAttribute{OptionalForImport: true, Description: "The instance's namespace. Leave it out for cluster scope."}
	}
	resp.IdentitySchema = identityschema.Schema{Attributes: attributes}
}

// setIdentity gives a resource the identity of an instance or a composition.
func setIdentity(ctx context.Context, identity *tfsdk.ResourceIdentity, owner artifact.Owner) {
	parts := tfvalue.Attributes{"name": tfvalue.TextOrNull(owner.Composition)}
	if !owner.IsDefinition() {
		parts = tfvalue.Attributes{
			"group": tfvalue.TextOrNull(owner.Ref().GroupKind().Group), "kind": tfvalue.TextOrNull(owner.Kind),
			"namespace": tfvalue.TextOrNull(owner.Namespace), "name": tfvalue.TextOrNull(owner.Name),
		}
	}
	identity.Raw = parts.As(identity.Schema.Type().TerraformType(ctx))
}

// importID gives the id of what is to be imported, by its id or by its identity.
func importID(req resource.ImportStateRequest) string {
	if req.ID != "" || req.Identity == nil {
		return req.ID
	}
	parts := tfvalue.AttributesOf(req.Identity.Raw)
	if _, isInstance := parts["kind"]; !isInstance {
		return parts.Text("name")
	}
	return artifact.Owner{APIVersion: parts.Text("group") + "/", Kind: parts.Text("kind"), Namespace: parts.Text("namespace"), Name: parts.Text("name")}.ID()
}
