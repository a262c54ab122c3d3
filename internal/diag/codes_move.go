package diag

// Problems in changing the target of an instance or a composition.
var (
	TargetMove  = define("TARGET_MOVE", "The target changes in place", "The apply hands the objects to KRO, or takes them from it. They keep their UIDs.")
	MoveRefused = define("MOVE_REFUSED", "The target cannot change", "The new target could not keep an object, a value or a Pod as it is.")
)
