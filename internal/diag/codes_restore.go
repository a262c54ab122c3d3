package diag

// What a failed apply reports with on_failure = "restore".
var (
	Restored    = define("RESTORED", "Objects were put back", "The objects that a failed run had updated are again as they were before it.")
	NotRestored = define("NOT_RESTORED", "A change was not undone", "A failed run could not put an object back as it was, or could not undo its work without deleting what was there before.")
)
