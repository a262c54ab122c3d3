package diag

// KeptForReplacement is about the moment between the two halves of a replacement.
var KeptForReplacement = define("KEPT_FOR_REPLACEMENT", "Objects are kept for the replacement",
	"The delete half of a replacement left the objects for the create half. If the run stops between the two, they are in no state until the next apply. It is a warning.")
