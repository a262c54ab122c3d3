package diag

// Problems with the readiness and the health of objects.
var (
	WaitsForNothing = define("WAITS_FOR_NOTHING", "after_ready may wait for nothing",
		"`after_ready` names an object of a kind that has no readiness rule. Until its controller writes a status, it counts as ready.")
)
