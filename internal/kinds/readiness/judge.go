package readiness

import (
	"errors"
	"reflect"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Judge tests the objects of one node by its strategy, its ready_when and its
// failed_when. Its errors are the diagnostics of conditions that cannot be evaluated.
type Judge struct {
	// Node is the id under which the conditions read the object.
	Node string
	policy.Readiness
}

// Ready judges an object by all the tests.
func (j Judge) Ready(obj map[string]any) (Result, error) { return j.judge(obj, j.byStrategy(obj)) }

// Usable reports whether other nodes may read the object. It is like Ready, but ignores the strategy unless that
// finds a failure.
func (j Judge) Usable(obj map[string]any) (Result, error) { return j.judge(obj, Result{State: Ready}) }

func (j Judge) judge(obj map[string]any, byStrategy Result) (Result, error) {
	failure, err := j.Failure(obj)
	switch {
	case err != nil:
		return Result{}, err
	case failure != "":
		return Result{Failed, failure}, nil
	case byStrategy.State == Pending:
		return byStrategy, nil
	case len(j.ReadyWhen) > 0 && IsOutdated(obj):
		return Result{Pending, notObserved}, nil
	}
	for _, condition := range j.ReadyWhen {
		holds, missing, err := j.evaluate(condition, obj)
		switch {
		case err != nil:
			return Result{}, err
		case missing != nil:
			return Result{Pending, "its ready_when lacks data: " + missing.Error()}, nil
		case !holds:
			return Result{Pending, "its ready_when " + condition.Quote() + " is false"}, nil
		}
	}
	return Result{State: Ready}, nil
}

// Failure says why an object has failed, or gives "". A failed_when whose data is missing is false.
func (j Judge) Failure(obj map[string]any) (string, error) {
	if result := j.byStrategy(obj); result.State == Failed {
		return result.Reason, nil
	}
	if len(j.FailedWhen) == 0 || IsOutdated(obj) || terminating.eval(scope{object: obj}) {
		return "", nil
	}
	for _, condition := range j.FailedWhen {
		holds, _, err := j.evaluate(condition, obj)
		if err != nil {
			return "", err
		}
		if holds {
			return explain("its failed_when "+condition.Quote()+" is true", "", object.text("status.message").eval(scope{object: obj})), nil
		}
	}
	return "", nil
}

func (j Judge) byStrategy(obj map[string]any) Result {
	if j.Strategy == (policy.Strategy{}) {
		return Result{State: Ready}
	}
	return Check(j.Strategy, obj)
}

func (j Judge) evaluate(condition *expr.Value, obj map[string]any) (holds bool, missing *expr.Error, err error) {
	view := expr.Variable{Data: obj}
	result, err := expr.All([]*expr.Value{condition}, expr.Scope{j.Node: view, expr.EachRoot: view})
	failure, failed := errors.AsType[*expr.Error](err)
	switch {
	case failed && failure.Pending:
		return false, failure, nil
	case failed:
		return false, nil, failure.Diagnostic(j.Node)
	}
	return result == true, nil, err
}

// IsOutdated reports whether an object's status is of an older generation, and its controller can be expected to renew it.
func IsOutdated(obj map[string]any) bool {
	// A ready result has a reason only if the object is exempt from waiting, such as a suspended one.
	isExempt := func(result Result) bool { return result.State == Ready && result.Reason != "" }
	return statusIsOld.eval(scope{object: obj}) && !isExempt(CheckByKind(obj))
}

var (
	missedDeadline    = and(condition("Progressing", "False"), item.is("reason", "ProgressDeadlineExceeded"))
	reportsGeneration = or(object.has("status.observedGeneration"), anyCondition(item.has("observedGeneration")))
)

// MayRecover reports whether an object's failure may be out of date, or may be resolved by a change to another
// object. within is the object's own progress deadline, if it has one.
func (j Judge) MayRecover(obj map[string]any) (may bool, within time.Duration) {
	in := scope{object: obj}
	switch {
	case j.byStrategy(obj).State != Failed:
		failure, _ := j.Failure(obj) // Whoever waits for the object reports the error.
		return failure != "", 0
	case anyCondition(missedDeadline).eval(in):
		return true, time.Duration(object.count("spec.progressDeadlineSeconds").eval(in)) * time.Second
	}
	// Without a generation in the status, there is no telling which spec has failed.
	return Default(kindOf(obj)) == conditions && !reportsGeneration.eval(in) && object.count("metadata.generation").eval(in) > 1, 0
}

// SameFailure reports whether a failed object reports the same failure as an earlier copy of it.
func SameFailure(earlier, obj map[string]any) bool {
	// A missed progress deadline stays in the conditions after an edit, while the rest of the status changes.
	evidence := func(obj map[string]any) any {
		for _, c := range object.items(scope{object: obj}, conditionsPath) {
			if missedDeadline.eval(c) {
				return c.item
			}
		}
		return obj["status"]
	}
	return reflect.DeepEqual(evidence(earlier), evidence(obj))
}
