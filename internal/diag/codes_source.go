package diag

// Problems in the text of a file, and in what aspects select.
var (
	InvalidText     = define("INVALID_TEXT", "Invalid YAML or JSON", "A text is not well-formed YAML or JSON, has a duplicate key outside a Kubernetes object, or holds a value that Kubernetes cannot store.")
	AmbiguousKey    = define("AMBIGUOUS_KEY", "Key is read as a boolean", "An unquoted YAML key such as `on` or `n` becomes `true` or `false`, as it does for kubectl. It is a warning.")
	DuplicateKey    = define("DUPLICATE_KEY", "Key is set twice", "A map of a Kubernetes object has one key twice, with different values. The last is used, as kubectl does. It is a warning.")
	AspectUndecided = define("ASPECT_UNDECIDED", "Aspect compares a value that differs by instance", "A selector or a `[name=...]` step met an expression that might equal its text, and took it as no match. It is a warning.")
)
