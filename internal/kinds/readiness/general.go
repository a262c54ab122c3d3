package readiness

import "strings"

// A generation is old only if it is a lower number. Some controllers report a hash in its place.
var (
	conditionIsOld = lessAsNumber(item.asText("observedGeneration", constant("")), object.count("metadata.generation"))
	statusIsOld    = or(
		lessAsNumber(object.asText("status.observedGeneration", constant("")), object.count("metadata.generation")),
		and(not(object.has("status.observedGeneration")), and(
			ownConditions.has(conditionIsOld),
			not(ownConditions.has(and(item.has("observedGeneration"), not(conditionIsOld)))))))
)

// The condition types and phases that controllers commonly use.
var (
	badConditions = []string{
		"Reconciling", "Degraded", "Failed", "Failure", "Error", "Errored", "ErrorOccurred", "HasErrors", "ReconcileError",
		"NotReady", "NotAccepted", "Invalid", "InvalidSpec", "Unhealthy",
	}
	goodConditions = []string{
		"Available", "Accepted", "Programmed", "ResolvedRefs", "Healthy", "Established", "Reconciled", "Valid", "Succeeded", "Deployed", "Installed",
	}
	nestedConditions = []string{"Ready", "Synced", "Accepted", "Programmed", "ResolvedRefs"}
	unreadyPhases    = []string{
		"Pending", "Waiting", "Creating", "Provisioning", "Initializing", "Starting", "Installing", "Deploying", "Progressing", "InProgress",
		"In_Progress", "Reconciling", "Updating", "Upgrading", "NotReady", "Unhealthy", "Degraded", "Invalid", "Error", "Failed", "Failure",
	}
)

func inUnreadyPhase(path string) check {
	return onField(path, matches(object.safeText(path), "(?i)^("+strings.Join(unreadyPhases, "|")+")$"), "")
}

var (
	// reportsProblem keeps an object progressing even if it has a true Ready condition.
	reportsProblem = anyOf(isTrue(badConditions...), notTrue("Synced"))
	// unfinished counts only where there is no Ready condition to sum the object up.
	unfinished = anyOf(
		notTrue(goodConditions...),
		// As in a Deployment, Progressing may stay true beside Available.
		allOf(isTrue("Progressing"), negated(isTrue(goodConditions...), "")),
		parentConditions.notTrue(nestedConditions...), ancestorConditions.notTrue(nestedConditions...),
		listenerConditions.notTrue(nestedConditions...), embeddedConditions.notTrue(nestedConditions...),
		inUnreadyPhase("status.phase"), inUnreadyPhase("status.state"), inUnreadyPhase("status.status"),
		flagIs("status.ready", false),
	)
	hasReady = isTrue("Ready")
)

// generalRules judge a custom kind that has no rule of its own by whatever it reports. Many kinds have no status,
// so an object that reports nothing is ready.
var generalRules = []rule{
	{reportsProblem.holds, Pending, reportsProblem.describe},
	readyIf(hasReady.holds, ""),
	{ownConditions.has(item.is("type", "Ready")), Pending, hasReady.describe},
	{unfinished.holds, Pending, unfinished.describe},
}

var general = kindRule{}.definition()
