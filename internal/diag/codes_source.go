package diag

// Problems in the text of a file, and in what aspects select.
var (
	InvalidText     = define("INVALID_TEXT", "Invalid YAML or JSON", "A text is not well-formed YAML or JSON, has a duplicate key outside a Kubernetes object, or holds a value that Kubernetes cannot store.")
	AmbiguousKey    = define("AMBIGUOUS_KEY", "Key is read as a boolean", "An unquoted YAML key such as `on` or `n` becomes `true` or `false`, as it does for kubectl. It is a warning.")
	DuplicateKey    = define("DUPLICATE_KEY", "Key is set twice", "A map of a Kubernetes object has one key twice, with different values. The last is used, as kubectl does. It is a warning.")
	AspectUndecided = define("ASPECT_UNDECIDED", "Aspect compares a value that differs by instance", "A selector or a `[name=...]` step met an expression that might equal its text, and took it as no match. It is a warning.")
)

// Problems in a composition that is written in HCL.
var (
	HCLSyntax      = define("HCL_SYNTAX", "Invalid HCL", "An HCL composition does not parse, or has a block or argument that does not belong.")
	HCLUnsupported = define("HCL_UNSUPPORTED", "Not supported in a composition", "A function or a form of expression cannot give Terraform's result on both targets.")
)

// Problems with the files that a composition names by path.
var (
	FileNotFound = define("FILE_NOT_FOUND", "File not found", "A path in a composition leads to no file. It is a warning in `validate`, and in a plan that may be the first step of a destroy.")
	FileChanged  = define("FILE_CHANGED", "File changed after the plan", "A file of a composition is not the one that the plan was made from. Nothing was written.")
)
