package diag

// SpecUnrecorded is given by an import and a query.
var SpecUnrecorded = define("SPEC_UNRECORDED", "The spec is not fully recorded", "A configuration that is generated for an instance lacks its spec, or a part of it.")
