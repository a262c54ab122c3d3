package k8sops

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/singleton"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// asHolder is the caller for an operation on a singleton itself, whichever host created that.
func asHolder(host policy.Host, token string) Caller {
	return Caller{Host: host, Token: token, Override: true, holder: true}
}

// creates reports whether the caller means to create an instance that it has no state of.
func (c Caller) creates() bool { return c.Token == "" && c.Host == policy.Terraform }

// isFresh reports whether the caller creates, and no predecessor's state has named the objects that it may find.
func (c Caller) isFresh() bool { return c.creates() && c.Inherited == "" }

// admitHost refuses a caller whose host does not manage an inventory. Terraform
// shows by the token that it has imported what the standalone host deployed.
func (c Caller) admitHost(stored artifact.Inventory) error {
	switch {
	case stored.Host == c.Host, c.Override, c.Token == stored.Token:
		return nil
	case stored.Host == policy.Terraform:
		return diag.Errorf(diag.ManagedElsewhere, "%s is managed by Terraform or OpenTofu", stored.Owner).
			Fix("Change it there, or use --force. The next apply there undoes a change made here.")
	}
	return diag.Errorf(diag.ManagedElsewhere, "%s was deployed with the typekro command", stored.Owner).
		Fix("Import it, with the id %q.", stored.Owner.ID())
}

// admitSingleton keeps all but its holders from a singleton.
func (c Caller) admitSingleton(stored *inventory.Stored) error {
	switch {
	case c.membership != nil:
		return c.membership.Check(stored)
	case c.holder:
		return nil
	}
	return singleton.Admit(stored)
}
