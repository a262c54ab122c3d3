package changes_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestAMoveToDirectHidesOnlyTheDeletionOfTheCustomResource(t *testing.T) {
	const kept = "kept: {template: {<<ConfigMap kept>>}}"
	before := configure(t, "{target: kro, resources: {"+kept+", dropped: {template: {<<ConfigMap dropped>>}}}}", "{}").state()
	after := configure(t, "{resources: {"+kept+"}}", "{}").snapshot
	after.Target = policy.Direct
	set := changes.Compare(before, after)
	if diff := cmp.Diff([]string{"delete ConfigMap dropped"}, lines(set.WithoutMove())); diff != "" || len(set) != 2 {
		t.Errorf("%s\n%q", diff, lines(set))
	}
	if destroy := changes.Compare(before, changes.Snapshot{}); len(destroy.WithoutMove()) != 3 {
		t.Errorf("a destroy gives %q", lines(destroy.WithoutMove()))
	}
}
