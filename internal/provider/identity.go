package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// A resource's identity is its id in parts. A composition and the bootstrap have only a name.

func (r *managed) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: r.resourceType.identityAttributes()}
}

func (composition) identityAttributes() map[string]identityschema.Attribute { return nameIdentity() }

func (composition) idOfIdentity(identity tfvalue.Attributes) string { return identity.Text("name") }

func (runtimeBootstrap) identityAttributes() map[string]identityschema.Attribute {
	return nameIdentity()
}

func (runtimeBootstrap) idOfIdentity(identity tfvalue.Attributes) string {
	owner := engine.BootstrapOwner()
	owner.Name = identity.Text("name")
	return owner.ID()
}

func (instance) identityAttributes() map[string]identityschema.Attribute {
	attributes := nameIdentity()
	attributes["group"] = identityschema.StringAttribute{RequiredForImport: true, Description: "The API group of the composition's kind, such as `kro.run`."}
	attributes["kind"] = identityschema.StringAttribute{RequiredForImport: true, Description: "The composition's kind."}
	attributes["namespace"] = identityschema.StringAttribute{OptionalForImport: true, Description: "The instance's namespace. Leave it out for cluster scope."}
	return attributes
}

func (instance) idOfIdentity(identity tfvalue.Attributes) string {
	return instanceID(identity.Text("group"), identity.Text("kind"), identity.Text("namespace"), identity.Text("name"))
}

func instanceID(group, kind, namespace, name string) string {
	return artifact.Owner{APIVersion: group + "/", Kind: kind, Namespace: namespace, Name: name}.ID()
}

func nameIdentity() map[string]identityschema.Attribute {
	return map[string]identityschema.Attribute{"name": identityschema.StringAttribute{RequiredForImport: true, Description: "The name."}}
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
