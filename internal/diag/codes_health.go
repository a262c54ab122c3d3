package diag

// Problems with the readiness and the health of objects.
var (
	WaitsForNothing = define("WAITS_FOR_NOTHING", "after_ready may wait for nothing",
		"`after_ready` names an object of a kind that has no readiness rule. Until its controller writes a status, it counts as ready.")
	InstanceFailed   = define("INSTANCE_FAILED", "Instance has failed", "A refresh found an object of the instance that has failed. It is a warning.")
	InstanceNotReady = define("INSTANCE_NOT_READY", "Instance is not ready", "A refresh found an object of the instance that is not ready. It is a warning.")
	JobRunsAgain     = define("JOB_RUNS_AGAIN", "Job will run again", "A Job has `ttlSecondsAfterFinished` and no `rerun`, so it is recreated each time that it has been deleted.")
)
