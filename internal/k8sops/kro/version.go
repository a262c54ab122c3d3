package kro

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// controllers selects KRO's Deployment, by a label of its chart.
var controllers = cluster.Selection{APIVersion: "apps/v1", Kind: "Deployment", Labels: "app.kubernetes.io/name=kro"}

// checkVersion warns of a KRO that may not run our RGDs. No API reports its version,
// so this finds nothing where KRO runs outside the cluster, or the user may not list Deployments.
func (c Checker) checkVersion(ctx context.Context) diag.List {
	deployments, _ := c.Client.ListMetadata(ctx, controllers)
	var warnings diag.List
	for _, deployment := range deployments {
		warnings.Add(policy.CheckKROVersion(cluster.Meta(deployment).GetLabels()["app.kubernetes.io/version"])...)
	}
	return warnings.Distinct()
}

// conditionsManager is the field manager of an instance's conditions, from KRO 0.10 on.
const conditionsManager = "kro-instance-status"

// writesConditionsApart reports whether KRO writes an instance's conditions after the rest of
// its status. The status may then show the new graph beside a Ready that is about the old one.
func writesConditionsApart(instance cluster.Object) bool {
	return slices.ContainsFunc(cluster.Meta(instance).GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == conditionsManager
	})
}
