package plan_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

const migration = `apiVersion: batch/v1, kind: Job, metadata: {name: migrate}`

func TestFailedWhenAndRerunAreChecked(t *testing.T) {
	one := func(entry string, want ...string) faulty {
		return says(`{schema: {n: integer}, resources: {a: {`+entry+`}}}`, want...)
	}
	const job = `template: {` + migration + `}`
	checkAll(t, map[string]faulty{
		"both":            one(job + `, rerun: on-change, failed_when: ["${a.status.failed > 1}"]`),
		"no condition":    one(job+`, failed_when: ["${a.status.failed}"]`, `EXPRESSION_TYPE|at failed_when`),
		"another object":  one(job+`, failed_when: ["${schema.spec.n > 1}"]`, `UNKNOWN_REFERENCE|at failed_when`),
		"a secret":        one(`external_ref: {<<Secret a>>}, failed_when: ["${size(a.data.key) == 1}"]`, `SENSITIVE_VALUE|at failed_when`),
		"manifests":       one(`manifests: [{`+migration+`}], failed_when: [true]`, `INVALID_ARGUMENT|At resources.a.failed_when`),
		"misspelt":        one(job+`, rerun: onchange`, `INVALID_ARGUMENT|on-change`),
		"no Job":          one(`template: {<<ConfigMap a>>}, rerun: on-change`, `INVALID_ARGUMENT|At resources.a.rerun`),
		"an external Job": one(`external_ref: {`+migration+`}, rerun: on-change`, `INVALID_ARGUMENT|At resources.a.rerun`),
		"a shared Job":    one(job+`, rerun: on-change, lifecycle: {shared_scope: all}`, `INVALID_ARGUMENT|shared`),
	})
}

func TestRerunAndFailedWhenReachTheirNodes(t *testing.T) {
	const bundle = `manifests: [{` + migration + `}, {<<ConfigMap a>>}]`
	for name, test := range map[string]struct {
		composition, id string
		conditions      int
	}{
		"a bundle": {`resources: {all: {rerun: on-change, ` + bundle + `}}`, "jobMigrate", 0},
		"an aspect": {`{resources: {all: {` + bundle + `}}, aspects: [{options: {rerun: on-change}},
			{where: {kinds: [Job]}, options: {failed_when: ["${each.status.failed > 1}"]}}]}`, "jobMigrate", 1},
		"nested": {`resources: {db: {rerun: on-change, failed_when: ["${db.status.failures > 1}"],
			composition: {status: {failures: "${job.status.failed}"}, resources: {job: {template: {` + migration + `}}}}}}`, "dbJob", 1},
	} {
		c, problems := sketch.Capture(sketch.Arguments(t, test.composition))
		if c == nil {
			t.Fatalf("%s: %v", name, problems)
		}
		for _, n := range c.Nodes {
			if isJob := n.ID == test.id; (n.Rerun == policy.RerunOnChange) != isJob || isJob && len(n.Readiness.FailedWhen) != test.conditions {
				t.Errorf("%s: %s has rerun %q and failed_when %v", name, n.ID, n.Rerun, n.Readiness.FailedWhen)
			}
		}
	}
}
