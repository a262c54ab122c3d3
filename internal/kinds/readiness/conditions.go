package readiness

import (
	"fmt"
	"strings"
)

const conditionsPath = "status.conditions"

var (
	generation = object.asText("metadata.generation", constant("0"))
	// observed holds once the controller has reported on this generation.
	observed = equal(object.asText("status.observedGeneration", constant("0")), generation)
	// reported is status.observedGeneration or, if the controller does not set that, the current generation.
	reported = object.asText("status.observedGeneration", generation)
	// current holds for a condition of the current generation. One that names no generation takes that of the status.
	current = equal(item.asText("observedGeneration", reported), generation)
	// namesCurrentGeneration holds for a condition that itself names this generation.
	namesCurrentGeneration = equal(item.asText("observedGeneration", constant("0")), generation)
)

const notObserved = "its controller has not yet reported on the latest change"

var (
	waitUntilObserved = waitWhile(not(observed), notObserved)
	waitWhileStale    = waitWhile(not(equal(reported, generation)), notObserved)
)

func condition(conditionType, status string) term[bool] {
	return and(item.is("type", conditionType), item.is("status", status))
}

func anyCondition(test term[bool]) term[bool] { return some(conditionsPath, test) }

// finding assigns a state to an object that has a condition for which test holds.
type finding struct {
	test  term[bool]
	state State
}

// byConditions diagnoses an object by the first finding that applies, quoting the condition.
func byConditions(findings ...finding) func(scope, Result) Result {
	return func(in scope, pending Result) Result {
		for _, f := range findings {
			for _, c := range object.items(in, conditionsPath) {
				if f.test.eval(c) {
					return Result{f.state, describeCondition(c)}
				}
			}
		}
		return pending
	}
}

func describeCondition(c scope) string {
	headline := fmt.Sprintf("condition %s is %s", item.text("type").eval(c), conditionStatus.eval(c))
	return explain(headline, item.text("reason").eval(c), item.text("message").eval(c))
}

// explain adds a controller's own reason and message, where it gave them.
func explain(headline, reason, message string) string {
	if reason != "" {
		headline += " (" + reason + ")"
	}
	if message = strings.TrimSpace(message); message != "" {
		headline += ": " + message
	}
	return headline
}

var (
	readyNow    = and(condition("Ready", "True"), current)
	stalled     = and(condition("Stalled", "True"), current)
	reconciling = and(condition("Reconciling", "True"), current)

	waitWhileBusy = waitWhile(anyCondition(or(stalled, reconciling)), "its controller is still reconciling it")
	waitForReady  = waitWhile(not(anyCondition(readyNow)), "it has no Ready condition for the latest change")

	diagnoseConventional = byConditions(
		finding{stalled, Failed},
		finding{and(and(item.is("type", "Ready"), not(item.is("status", "True"))), current), Pending},
		finding{reconciling, Pending},
	)
)

// readyCondition is for a kind that is known to report Ready.
var readyCondition = definition{
	rules:    []rule{waitWhileStale, waitWhileBusy, waitForReady},
	diagnose: diagnoseConventional,
}
