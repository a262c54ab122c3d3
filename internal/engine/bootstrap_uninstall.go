package engine

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// rgds selects every ResourceGraphDefinition.
var rgds = cluster.Selection{APIVersion: kinds.RGD.WithVersion("v1alpha1").GroupVersion().String(), Kind: kinds.RGD.Kind}

// checkRuntimeUnused refuses to uninstall KRO while it has definitions to serve:
// nothing would ever remove their finalizers, or those of their instances. It waits
// for those that are being deleted.
func (c *Cluster) checkRuntimeUnused(ctx context.Context, caller k8sops.Caller) diag.List {
	release, err := c.client.Get(ctx, artifact.Ref{
		APIVersion: bootstrap.ReleaseAPIVersion, Kind: bootstrap.ReleaseKind, Namespace: bootstrap.KRONamespace, Name: bootstrap.ReleaseName,
	})
	if err != nil {
		return connectionFailed(err)
	}
	claim := ownership.Claim{Owner: BootstrapOwner(), Token: caller.Token, Recorded: true}
	if verdict, _ := ownership.Classify(release, claim); !claim.Holds(verdict) {
		return nil // The release is gone or is another resource's, so this deletion does not uninstall KRO.
	}
	var remaining []artifact.Ref
	settled := func(definitions []cluster.Object) (bool, error) {
		remaining = nil
		anyStays := false
		for _, definition := range definitions {
			remaining = append(remaining, artifact.RefOf(definition))
			anyStays = anyStays || !cluster.IsTerminating(definition)
		}
		return anyStays || remaining == nil, nil
	}
	err = c.client.AwaitSelection(ctx, rgds, settled)
	switch {
	case remaining != nil:
		return diag.List{diag.Errorf(diag.RuntimeInUse, "the runtime was not removed, as KRO still serves %s", artifact.Enumerate(remaining)).
			Fix("Delete their instances and then them, while KRO can still clean up. " +
				"In one configuration, give each composition a depends_on that names the bootstrap. Nothing was changed.")}
	case err != nil:
		return diag.List{diag.Errorf(diag.ContentsUnknown, "the runtime was not removed, as it is not known whether KRO is in use: %s", err)}
	default:
		return nil
	}
}
