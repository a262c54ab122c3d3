// Package readiness decides from an object alone whether it is ready, and gives
// the same decision as a CEL predicate for the KRO controller to make.
package readiness

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// State says whether to go on waiting for an object.
type State string

// The states of an object.
const (
	// Ready means that there is nothing more to wait for.
	Ready State = "ready"
	// Pending means that the object may yet become ready.
	Pending State = "progressing"
	// Failed means that waiting longer is of no use.
	Failed State = "failed"
)

// Result is the verdict on one object.
type Result struct {
	State State
	// Reason says why, for users. It may be empty for a ready object.
	Reason string
}

// Check judges a live object by a strategy. A strategy that this version does
// not have gives Failed.
func Check(strategy policy.Strategy, obj map[string]any) Result {
	def, ok := definitionOf(strategy, kindOf(obj))
	if !ok {
		return Result{Failed, fmt.Sprintf(
			"readiness strategy %q, revision %q, is not known to this version; upgrade, or use one of: %s",
			strategy.ID, strategy.Revision, strings.Join(Names(), ", "))}
	}
	in := scope{object: obj}
	if terminating.eval(in) {
		return Result{Pending, "it is being deleted"}
	}
	result := def.decide(in)
	if result.State == Pending && def.diagnose != nil {
		return def.diagnose(in, result)
	}
	return result
}

// CheckByKind judges an object by the default strategy of its kind.
func CheckByKind(obj map[string]any) Result { return Check(Default(kindOf(obj)), obj) }

func kindOf(obj map[string]any) schema.GroupKind {
	return (&unstructured.Unstructured{Object: obj}).GroupVersionKind().GroupKind()
}

// Predicate returns a CEL expression over subject, an object of the given kind,
// that is true exactly when Check says Ready. It has the static type bool
// whatever the subject's schema, and a missing field is never an error. The
// second result is false for a strategy that this version does not have.
func Predicate(strategy policy.Strategy, kind schema.GroupKind, subject string) (celText string, ok bool) {
	def, ok := definitionOf(strategy, kind)
	if !ok {
		return "", false
	}
	return predicate(append([]rule{{when: terminating, state: Pending}}, def.rules...)).over(subject), true
}

var terminating = object.has("metadata.deletionTimestamp")

// definition is a strategy's logic. The first rule that applies decides between
// Ready and Pending, and an object to which none applies is ready.
type definition struct {
	rules []rule
	// diagnose, if set, may give a pending object a better reason, or find that
	// it has failed. It never finds it ready, so the predicate can do without it.
	diagnose func(in scope, pending Result) Result
}

type rule struct {
	when   term[bool]
	state  State
	reason func(scope) string
}

func waitWhile(when term[bool], format string, args ...term[int64]) rule {
	return rule{when, Pending, func(in scope) string {
		values := make([]any, len(args))
		for i, arg := range args {
			values[i] = arg.eval(in)
		}
		return fmt.Sprintf(format, values...)
	}}
}

func readyIf(when term[bool], reason string) rule {
	return rule{when, Ready, func(scope) string { return reason }}
}

func (d definition) decide(in scope) Result {
	for _, r := range d.rules {
		if r.when.eval(in) {
			return Result{r.state, r.reason(in)}
		}
	}
	return Result{State: Ready}
}

// predicate joins rules into one term. The last rule must be one that waits.
func predicate(rules []rule) term[bool] {
	first, rest := rules[0], rules[1:]
	switch {
	case len(rest) == 0:
		return not(first.when)
	case first.state == Ready:
		return or(first.when, predicate(rest))
	}
	return and(not(first.when), predicate(rest))
}
