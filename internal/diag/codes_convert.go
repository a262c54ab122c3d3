package diag

// NotConverted is a warning of the command convert.
var NotConverted = define("NOT_CONVERTED", "Left out of the composition",
	"`typekro convert` left out an object that its owner creates, or an annotation that repeats a Secret's data.")
