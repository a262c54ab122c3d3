package compile_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestAGateWaitsForWhatItsPrerequisiteIsComputedFrom(t *testing.T) {
	d := deploy(t, policy.KRO, `resources:
	settings: {template: {<<ConfigMap settings>>, data: {mode: a}}}
	middle: {template: {<<ConfigMap middle>>, data: {mode: "${settings.data.mode}"}}}
	late: {after_ready: [middle], template: {<<ConfigMap late>>}}`, "")
	wantLines(t, d.reconcile(t, `settings: {metadata: {annotations: {typekro.io/pass: earlier}}}`).Waiting, "late")
	if current := d.reconcile(t, `settings: {}`); len(current.Objects["late"]) != 1 {
		t.Errorf("once all are current: %+v", current)
	}
}
