package diag

// Problems with the files that a composition names by path.
var (
	FileNotFound = define("FILE_NOT_FOUND", "File not found", "A path in a composition leads to no file. It is a warning in `validate`, and in a plan that may be the first step of a destroy.")
	FileChanged  = define("FILE_CHANGED", "File changed after the plan", "A file of a composition is not the one that the plan was made from. Nothing was written.")
)
