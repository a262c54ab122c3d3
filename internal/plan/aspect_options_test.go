package plan_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

const withBundle = `
inputs: {wanted: {value: Bound}}
resources:
	bundle:
		ignore_fields: [metadata.name]
		manifests: [{<<PersistentVolumeClaim data>>}, {<<Deployment web>>, spec: {replicas: 2}}]
	own: {ready_when: ["${own.spec.replicas > 0}"], template: {<<Deployment own>>, spec: {replicas: 1}}}
	many: {for_each: {i: [a, b]}, template: {<<Deployment ${i}>>}}
	db: {composition: {resources: {disk: {template: {<<PersistentVolumeClaim disk>>}}}}}
`

func TestAnAspectSetsOptionsOnWhatItSelects(t *testing.T) {
	c := sketch.Composition(t, withBundle+`aspects:
	- where: {kinds: [PersistentVolumeClaim]}
		options: {lifecycle: {deletion: retain}, ready_when: ["${each.status.phase == inputs.wanted}"]}
	- where: {name: web, kinds: [Deployment], id: deploymentWeb}
		options: {ignore_fields: [spec.replicas], readiness: exists}
	- where: {kinds: [Deployment]}
		options: {ready_when: ["${each.status.replicas > 1}"]}
	- where: {id: dbDisk}
		options: {lifecycle: {creation: adopt}}`)
	for id, want := range map[string]string{
		"persistentVolumeClaimData": `create retain [metadata.name] [${persistentVolumeClaimData.status.phase == "Bound"}]`,
		"dbDisk":                    `adopt retain [] [${dbDisk.status.phase == "Bound"}]`,
		"deploymentWeb":             `create delete [metadata.name spec.replicas] [${deploymentWeb.status.replicas > 1}]`,
		"own":                       `create delete [] [${own.spec.replicas > 0} ${own.status.replicas > 1}]`,
		"many":                      `create delete [] [${each.status.replicas > 1}]`,
	} {
		n := node(t, c, id)
		var conditions []string
		for _, condition := range n.Readiness.ReadyWhen {
			conditions = append(conditions, condition.Interpolation())
		}
		if got := fmt.Sprint(n.Lifecycle.Creation, " ", n.Lifecycle.Deletion, " ", n.IgnoreFields, " ", conditions); got != want {
			t.Errorf("%s has\n%s, want\n%s", id, got, want)
		}
	}
	if node(t, c, "deploymentWeb").Readiness.Strategy == node(t, c, "own").Readiness.Strategy {
		t.Error("readiness was not set on one Deployment alone")
	}
}

func TestAspectOptionsInHCL(t *testing.T) {
	c := sketch.Composition(t, "source_hcl: "+strconv.Quote(`composition {
  name = "app"
  kind = "App"
  aspects = [{ options = { lifecycle = { deletion = "retain" }, ready_when = [each.status.phase == "Bound"] } }]
}
resource "disk" {
  template = { apiVersion = "v1", kind = "PersistentVolumeClaim", metadata = { name = "disk" } }
}`))
	disk := node(t, c, "disk")
	if disk.Lifecycle.Deletion != policy.Retain || fmt.Sprint(disk.Readiness.ReadyWhen[0].Roots()) != "[disk]" {
		t.Errorf("got %+v", disk.Intent)
	}
}

func TestFaultyAspectOptions(t *testing.T) {
	with := func(options string, want ...string) faulty {
		return says(withBundle+`aspects: [{where: {id: deploymentWeb}, options: `+options+`}]`, want...)
	}
	checkAll(t, map[string]faulty{
		"misspelt":      with(`{ignore_field: [a]}`, `Did you mean "ignore_fields"?|At aspects.0.options.ignore_field`),
		"structural":    with(`{after: [own]}`, `INVALID_ARGUMENT|"after"|At aspects.0.options.after.`),
		"contradiction": with(`{lifecycle: {deletion: delete-when-unused}}`, `INVALID_ARGUMENT|At aspects.0.options.lifecycle`),
		"no strategy":   with(`{readiness: exist}`, `Did you mean "exists"?`),
		"not set":       with(`{ignore_fields: [spec.replica]}`, `warning: |INVALID_ARGUMENT|ignore_fields|spec.replica|At aspects.0.options.ignore_fields.0.`),
		"mistyped":      with(`{ready_when: ["${each.spec.replicas}"]}`, `EXPRESSION_TYPE`),
	})
}

func TestOptionsWaitForASelectorThatIsUnknown(t *testing.T) {
	c, problems := sketch.Capture(sketch.Arguments(t, `{resources: {a: {template: {<<ConfigMap>>, metadata: {name: UNKNOWN}}}},
		aspects: [{where: {name: kept}, options: {lifecycle: {deletion: retain}}}]}`))
	if sketch.WantProblems(t, problems); c != nil {
		t.Error("the composition was captured, although its lifecycle is not known")
	}
}
