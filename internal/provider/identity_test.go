package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

func TestEachResourceIsImportedByTheIdentityThatItReports(t *testing.T) {
	for _, test := range []struct {
		resourceType resourceType
		owner        artifact.Owner
	}{
		{composition{}, artifact.Owner{Composition: "web"}},
		{instance{}, artifact.Owner{APIVersion: "kro.run/v1alpha1", Kind: "Web", Namespace: "apps", Name: "shop"}},
		{instance{}, artifact.Owner{APIVersion: "kro.run/v1alpha1", Kind: "Tenant", Name: "acme"}},
		{runtimeBootstrap{}, engine.BootstrapOwner()},
	} {
		identity := &tfsdk.ResourceIdentity{Schema: identityschema.Schema{Attributes: test.resourceType.identityAttributes()}}
		setIdentity(t.Context(), identity, test.owner)
		owner, problems := test.resourceType.parseImportID(test.resourceType.idOfIdentity(tfvalue.AttributesOf(identity.Raw)))
		if problems.HasErrors() || owner.ID() != test.owner.ID() {
			t.Errorf("the identity of %s imports %s: %v", test.owner.ID(), owner.ID(), problems)
		}
	}
}
