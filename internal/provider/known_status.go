package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// originsVersion is the format version of storedOrigins.
const originsVersion = 1

// storedOrigins tell a later plan which status fields are still computed in the same way.
type storedOrigins struct {
	Version int `json:"version"`
	// Digest is that of the artifact plan that they belong to.
	Digest  string          `json:"digest"`
	Origins preview.Origins `json:"origins"`
}

func storeOrigins(ctx context.Context, stored privateState, desired desired) diag.List {
	if !desired.knowsStatus {
		return nil
	}
	return storeKey(ctx, stored, originsKey, func() ([]byte, error) {
		origins := desired.deployment.Preview.Origins()
		if len(origins) == 0 {
			return nil, nil
		}
		return canon.Marshal(storedOrigins{originsVersion, desired.deployment.Plan.CompiledArtifact, origins})
	})
}

// loadOrigins gives nil unless they are those of the last apply. The plan then leaves more status fields unknown.
func loadOrigins(ctx context.Context, stored privateState, prior *lifecycle.State) preview.Origins {
	data, _ := stored.GetKey(ctx, originsKey) // only a reserved key is refused
	var document storedOrigins
	err := canon.UnmarshalVersioned(data, "status origins", originsVersion, &document)
	if err != nil || document.Digest != prior.Private.Digest {
		return nil
	}
	return document.Origins
}

// statusBefore describes the instance that an update starts from. All of it
// comes from the prior state, so the plan just before the apply agrees.
func statusBefore(ctx context.Context, stored privateState, before tfvalue.Attributes, prior *lifecycle.State, wanted lifecycle.Wanted) preview.Before {
	if prior.Phase == artifact.PhaseIncomplete {
		return preview.Before{}
	}
	known := preview.Before{
		Status: statusOf(before["status"]), Origins: loadOrigins(ctx, stored, prior), Ready: prior.Phase == artifact.PhaseReady,
		Existing: map[string]bool{}, Unchanged: map[string]bool{},
	}
	for node, object := range prior.Objects {
		known.Existing[node], known.Unchanged[node] = object.JSON != "", object == wanted.Objects[node]
	}
	return known
}

func statusOf(value tftypes.Value) map[string]any {
	tree, _ := tfvalue.ToExpr(value, diag.Place{}) // What cannot be represented is unknown.
	status, _ := tree.JSON().(map[string]any)
	return status
}

// statusDiffers warns of the fields that the plan knew and the cluster has changed.
// State must hold the planned values, so those are what other resources have read.
func statusDiffers(desired desired, planned tfvalue.Attributes, status map[string]any) diag.List {
	if !desired.knowsStatus {
		return nil
	}
	var paths []string
	plannedStatus := statusOf(planned["status"])
	for _, projection := range desired.deployment.Plan.Status {
		promised, _ := projection.Path.Get(plannedStatus)
		live, _ := projection.Path.Get(status)
		if promised != nil && live != nil && expr.IsConcrete(promised) && !tfvalue.FromJSON(live).Equal(tfvalue.FromJSON(promised)) {
			paths = append(paths, projection.Path.String())
		}
	}
	// Without a wait, KRO may not have written the new values yet.
	if paths == nil || !planned.Bool("wait") {
		return nil
	}
	return diag.List{diag.Warningf(diag.StatusDiffers, "the status of %s is not as planned at %s", desired.identity.ID, diag.Quoted(paths)).
		Fix("A controller or a webhook has changed the value. Plan again, so that what reads it gets the new one.")}
}
