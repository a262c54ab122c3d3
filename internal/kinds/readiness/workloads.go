package readiness

import "fmt"

var (
	wanted    = field(object, "spec.replicas", constant[int64](1))
	existing  = object.count("status.replicas")
	updated   = object.count("status.updatedReplicas")
	ready     = object.count("status.readyReplicas")
	available = object.count("status.availableReplicas")

	// With OnDelete nothing replaces the old Pods, so there is no rollout to wait for.
	rolling = not(object.is("spec.updateStrategy.type", "OnDelete"))

	waitForScaleDown = waitWhile(less(wanted, existing), "%d of %d replicas have yet to stop", minus(existing, wanted), existing)
	waitForAvailable = waitWhile(less(available, wanted), "%d of %d replicas are available", available, wanted)

	replicaFailure = finding{and(condition("ReplicaFailure", "True"), observed), Pending}
)

var deployment = definition{
	rules: []rule{
		waitUntilObserved,
		readyIf(object.isTrue("spec.paused"), "its rollout is paused"),
		waitWhile(less(updated, wanted), "%d of %d replicas are updated", updated, wanted),
		waitWhile(less(updated, existing), "%d of %d replicas are of an older revision", minus(existing, updated), existing),
		waitForScaleDown,
		waitForAvailable,
	},
	diagnose: byConditions(
		finding{and(missedDeadline, observed), Failed},
		replicaFailure,
	),
}

var toUpdate = minus(wanted, object.count("spec.updateStrategy.rollingUpdate.partition"))

var statefulSet = definition{rules: []rule{
	waitUntilObserved,
	waitWhile(and(rolling, less(updated, toUpdate)), "%d of %d replicas are updated", updated, toUpdate),
	waitForScaleDown,
	waitWhile(less(ready, wanted), "%d of %d replicas are ready", ready, wanted),
	waitForAvailable,
}}

var (
	nodesWanted    = object.count("status.desiredNumberScheduled")
	nodesUpdated   = object.count("status.updatedNumberScheduled")
	nodesAvailable = object.count("status.numberAvailable")
)

var daemonSet = definition{rules: []rule{
	waitUntilObserved,
	waitWhile(and(rolling, less(nodesUpdated, nodesWanted)), "%d of %d nodes have an updated Pod", nodesUpdated, nodesWanted),
	waitWhile(less(nodesAvailable, nodesWanted), "%d of %d nodes have an available Pod", nodesAvailable, nodesWanted),
}}

var replicaSet = definition{
	rules:    []rule{waitUntilObserved, waitForScaleDown, waitForAvailable},
	diagnose: byConditions(replicaFailure),
}

// FailureTarget comes first, while the Job's Pods are still stopping.
var jobFailed = or(condition("Failed", "True"), condition("FailureTarget", "True"))

var job = definition{
	rules: []rule{
		waitWhile(anyCondition(jobFailed), "it has failed"),
		readyIf(object.isTrue("spec.suspend"), "it is suspended"),
		readyIf(equal(field(object, "spec.parallelism", constant[int64](1)), constant[int64](0)), "its parallelism is 0"),
		waitWhile(not(anyCondition(condition("Complete", "True"))), "it has not completed (Pods: %d active, %d succeeded, %d failed)",
			object.count("status.active"), object.count("status.succeeded"), object.count("status.failed")),
	},
	diagnose: byConditions(finding{jobFailed, Failed}),
}

var podFailed = object.is("status.phase", "Failed")

var pod = definition{
	rules: []rule{
		readyIf(object.is("status.phase", "Succeeded"), "it has run to completion"),
		waitWhileStale,
		waitWhile(or(podFailed, not(anyCondition(condition("Ready", "True")))), "its containers are not ready"),
	},
	diagnose: diagnosePod,
}

func diagnosePod(in scope, pending Result) Result {
	if podFailed.eval(in) {
		return failedPhase(in, pending)
	}
	for _, c := range append(object.items(in, "status.initContainerStatuses"), object.items(in, "status.containerStatuses")...) {
		if item.has("state.waiting").eval(c) {
			headline := fmt.Sprintf("container %q is waiting", item.text("name").eval(c))
			return Result{Pending, explain(headline, item.text("state.waiting.reason").eval(c), item.text("state.waiting.message").eval(c))}
		}
	}
	return byConditions(finding{condition("PodScheduled", "False"), Pending})(in, pending)
}
