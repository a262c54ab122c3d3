package diag

// Problems with the command line, the files and the output of the standalone CLI.
var (
	Usage            = define("USAGE", "Invalid command line", "A command, flag or operand of the standalone CLI is missing, unknown or malformed.")
	UnreadableFile   = define("UNREADABLE_FILE", "File cannot be read", "A file that a flag names is missing, or a file may not be read.")
	OutputFailed     = define("OUTPUT_FAILED", "Output cannot be written", "Standard output is closed or full.")
	InstanceNotFound = define("NOT_FOUND", "No such instance or composition", "The cluster has nothing by that identity, or more than one instance fits it.")
	HookNotAllowed   = define("HOOK_NOT_ALLOWED", "Hooks are not allowed", "A composition has a hook to run, and `--allow-hooks` is not given. Nothing was written.")
	NotConverted     = define("NOT_CONVERTED", "Left out of the composition", "`typekro convert` left out an object that its owner creates, or an annotation that repeats a Secret's data.")
)
