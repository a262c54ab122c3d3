package readiness

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

const widget = "Widget.example.test"

func objectOf(t *testing.T, kind, fields string) map[string]any {
	t.Helper()
	return newObject(schema.ParseGroupKind(kind), verdict{object: fields}.parse(t))
}

func judgeOf(t *testing.T, kind string) Judge {
	t.Helper()
	parse := func(text string) []*expr.Value {
		parsed, err := expr.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		return []*expr.Value{parsed.Term().Value()}
	}
	j := Judge{Node: "db", Readiness: policy.Readiness{Strategy: strategyFor(kind)}}
	if kind == widget {
		j.ReadyWhen, j.FailedWhen = parse(`db.status.up`), parse(`each.status.errors > 2`)
	}
	return j
}

func TestAJudgeCombinesTheStrategyAndTheConditions(t *testing.T) {
	for status, want := range map[string][2]State{ // ready, usable
		`{}`:                    {Pending, Pending},
		`{up: true}`:            {Ready, Ready},
		`{up: false}`:           {Pending, Pending},
		`{up: true, errors: 3}`: {Failed, Failed},
		`{up: true, errors: 3, observedGeneration: 1}`:              {Pending, Pending},
		`{up: true, phase: Creating}`:                               {Pending, Ready},
		`{errors: 3, phase: Creating}`:                              {Failed, Failed},
		`{up: true, conditions: [{type: Stalled, status: "True"}]}`: {Failed, Failed},
	} {
		j, obj := judgeOf(t, widget), objectOf(t, widget, "status: "+status)
		ready, err := j.Ready(obj)
		usable, _ := j.Usable(obj)
		if got := [2]State{ready.State, usable.State}; got != want || err != nil {
			t.Errorf("%s: got %v (error %v), want %v", status, got, err, want)
		}
	}
	if _, err := judgeOf(t, widget).Ready(objectOf(t, widget, "status: {errors: many, phase: Creating}")); err == nil {
		t.Error("a failed_when that cannot be evaluated gives no error")
	}
}

func TestWhichStatusIsOutdated(t *testing.T) {
	const release = "HelmRelease.helm.toolkit.fluxcd.io"
	for _, test := range []struct {
		kind, fields string
		want         bool
	}{
		{widget, "status: {observedGeneration: 1}", true},
		{widget, "status: {conditions: [" + readyAt1 + "]}", true},
		{widget, "status: {observedGeneration: 2}", false},
		{widget, "status: {endpoint: a}", false},
		{"PodDisruptionBudget.policy", "status: {observedGeneration: 1}", true},
		{release, "status: {observedGeneration: 1}", true},
		{release, "spec: {suspend: true}, status: {observedGeneration: 1}", false},
	} {
		if got := IsOutdated(objectOf(t, test.kind, test.fields)); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestWhichFailuresMayRecover(t *testing.T) {
	const missed = "spec: {progressDeadlineSeconds: 90}, status: {observedGeneration: 2, " + deadline + "}"
	for _, test := range []struct {
		kind, fields string
		may          bool
		within       time.Duration
	}{
		{"Deployment.apps", missed, true, 90 * time.Second},
		{"Deployment.apps", "status: {}", false, 0},
		{"Job.batch", `status: {conditions: [{type: Failed, status: "True"}]}`, false, 0},
		{widget, "status: {errors: 3}", true, 0},
		{"Canary.flagger.app", "status: {phase: Failed}", true, 0},
		{widget, `status: {conditions: [{type: Stalled, status: "True", observedGeneration: 2}]}`, false, 0},
	} {
		if may, within := judgeOf(t, test.kind).MayRecover(objectOf(t, test.kind, test.fields)); may != test.may || within != test.within {
			t.Errorf("%+v: got %t, %s", test, may, within)
		}
	}
	before := objectOf(t, "Deployment.apps", missed)
	if !SameFailure(before, objectOf(t, "Deployment.apps", "status: {observedGeneration: 3, replicas: 2, "+deadline+"}")) {
		t.Error("a missed deadline counts as new, though only the status around it has changed")
	}
	if SameFailure(objectOf(t, widget, "status: {errors: 3}"), objectOf(t, widget, "status: {errors: 4}")) {
		t.Error("a changed status counts as the same failure")
	}
}
