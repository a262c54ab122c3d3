package cure

import (
	"context"
	"fmt"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// ExplainAllocation names the Service of the same instance that has the node port or
// address for which another was refused, as happens in a rename. Any other error is returned as it is.
func ExplainAllocation(ctx context.Context, client *cluster.Client, tracker *inventory.Tracker, desired cluster.Object, err error) error {
	ref := artifact.RefOf(desired)
	if ref.GroupKind() != kinds.Service || !cluster.IsAllocated(err) {
		return err
	}
	wanted := allocationsOf(desired)
	for _, entry := range tracker.Entries() {
		if entry.GroupKind() != kinds.Service || entry.Key() == ref.Key() {
			continue
		}
		live, _ := client.Get(ctx, entry.Ref) // without it, the server's message stands
		for _, taken := range allocationsOf(live) {
			if slices.Contains(wanted, taken) {
				return diag.Errorf(diag.WriteRefused, "%s asks for %s, which %s of the same instance still has, because old objects are deleted only after the new ones are written", ref, taken, entry.Ref).
					Fix("Delete the old Service first, with `kubectl delete service %s --namespace %s`, and apply again. Or apply twice: without %s, and then with it.", entry.Name, entry.Namespace, taken)
			}
		}
	}
	return err
}

// allocationsOf describes what a Service has that no other can have.
func allocationsOf(service cluster.Object) []string {
	spec := expr.FromJSON(service["spec"])
	var allocations []string
	add := func(what string, values ...*expr.Value) {
		for _, value := range values {
			if !value.IsNull() && value.Literal != "None" && value.Literal != "" {
				allocations = append(allocations, fmt.Sprint(what, " ", value.JSON()))
			}
		}
	}
	add("the address", spec.Get("clusterIP"))
	add("the node port", spec.Get("healthCheckNodePort"))
	if addresses := spec.Get("clusterIPs"); addresses != nil {
		add("the address", addresses.Items...)
	}
	if ports := spec.Get("ports"); ports != nil {
		for _, port := range ports.Items {
			add("the node port", port.Get("nodePort"))
		}
	}
	return allocations
}
