package restore

import (
	"slices"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestWhatARollbackDeletes(t *testing.T) {
	t.Parallel()
	retained, chartCRD := policy.Owned(), policy.Owned()
	retained.Deletion, chartCRD.Deletion, chartCRD.Instancing.Key = policy.Retain, policy.Retain, policy.ChartCRDScope
	entry := func(node string, role artifact.Role, lifecycle policy.Lifecycle) artifact.Entry {
		return artifact.Entry{Ref: artifact.Ref{APIVersion: "v1", Kind: "Thing", Name: node}, Node: node, Role: role, Lifecycle: lifecycle}
	}
	var (
		pin      = entry("pin", artifact.RolePinnedSecrets, policy.Owned())
		plain    = entry("plain", artifact.RoleApplication, policy.Owned())
		volume   = entry("volume", artifact.RoleApplication, retained)
		crd      = entry("crd", artifact.RoleApplication, chartCRD)
		instance = entry("instance", artifact.RoleInstance, policy.Owned())
		child    = entry("child", artifact.RoleGraphChild, policy.Owned())
	)
	graph := walk.NewGraph(&artifact.Plan{Owner: instance.AsOwner(), Resources: []artifact.Resource{{ID: pin.Node, Operation: artifact.Pin}}})
	for name, test := range map[string]struct {
		earlier, created []artifact.Entry
		want             []string
	}{
		"all that a first run made":          {created: []artifact.Entry{pin, plain}, want: []string{"pin", "plain"}},
		"no pin beside an older object":      {earlier: []artifact.Entry{plain}, created: []artifact.Entry{pin}},
		"no pin beside a retained object":    {created: []artifact.Entry{pin, volume}, want: []string{"volume"}},
		"the pin beside a chart's CRD":       {created: []artifact.Entry{pin, crd}, want: []string{"crd", "pin"}},
		"the children of a new instance":     {earlier: []artifact.Entry{child}, created: []artifact.Entry{instance}, want: []string{"child", "instance"}},
		"no children of an earlier instance": {earlier: []artifact.Entry{instance, child}},
	} {
		tracker := inventory.NewTracker(test.earlier)
		for _, created := range test.created {
			tracker.Record(created, true)
		}
		leaving, staying := Rollback(graph, tracker)
		var got []string
		for _, entry := range leaving {
			got = append(got, entry.Node)
		}
		slices.Sort(got)
		if !slices.Equal(got, test.want) || len(leaving)+len(staying) != len(tracker.Entries()) {
			t.Errorf("%s: %v leave and %v stay, want %v to leave", name, leaving, staying, test.want)
		}
	}
}
