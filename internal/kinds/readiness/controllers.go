package readiness

var flux = definition{
	rules:    []rule{readyIf(object.isTrue("spec.suspend"), "it is suspended"), waitUntilObserved, waitWhileBusy, waitForReady},
	diagnose: diagnoseConventional,
}

// helmRepository allows for the OCI type, which no controller reconciles.
var helmRepository = definition{
	rules:    append([]rule{readyIf(object.is("spec.type", "oci"), "no controller reconciles the type oci")}, flux.rules...),
	diagnose: flux.diagnose,
}

var (
	// KRO reports generations on its conditions only, and its state can be stale.
	waitForKRO = waitWhile(not(anyCondition(and(condition("Ready", "True"), namesCurrentGeneration))), "KRO has not yet reported on the latest change")

	// Ready is left out: it can repeat an old failure under a new generation.
	subCondition = and(not(item.is("type", "Ready")), namesCurrentGeneration)
)

var rgd = definition{
	rules: []rule{waitForKRO},
	diagnose: byConditions(
		finding{and(condition("GraphAccepted", "False"), namesCurrentGeneration), Failed},
		finding{and(subCondition, item.is("status", "False")), Failed},
		finding{and(subCondition, item.is("status", "Unknown")), Pending},
	),
}

// kroInstance never fails: KRO reports waiting and errors alike, and retries both.
var kroInstance = definition{
	rules: []rule{
		// An author's own conditions replace KRO's, and need not include Ready.
		readyIf(and(
			and(not(anyCondition(item.is("type", "Ready"))), anyCondition(namesCurrentGeneration)),
			object.is("status.state", "ACTIVE")), ""),
		waitForKRO,
	},
	diagnose: byConditions(finding{and(not(item.is("status", "True")), namesCurrentGeneration), Pending}),
}
