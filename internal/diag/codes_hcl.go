package diag

// Problems in a composition that is written in HCL.
var (
	HCLSyntax      = define("HCL_SYNTAX", "Invalid HCL", "The text of `source_hcl` does not parse, or has a block or argument that does not belong.")
	HCLUnsupported = define("HCL_UNSUPPORTED", "Not supported in a composition", "A function or a form of expression cannot give Terraform's result on both targets.")
)
