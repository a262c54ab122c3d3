package diag

// What a plan deletes, and what an apply finds beyond its plan.
var (
	DestructivePlan   = define("DESTRUCTIVE_PLAN", "The plan deletes objects", "Names every object of an instance or a composition that the apply will or may delete or replace.")
	DeletionPrevented = define("DELETION_PREVENTED", "Deletion is prevented", "A plan, an apply or a destroy would delete or replace an object that `prevent_deletion` lists.")
	NotInPlan         = define("NOT_IN_PLAN", "The plan did not name this", "The apply found an object to delete, replace or adopt that its plan did not name, and left it. The next plan shows it.")
)

// Problems in changing the target of an instance or a composition.
var (
	TargetMove  = define("TARGET_MOVE", "The target changes in place", "The apply hands the objects to KRO, or takes them from it. They keep their UIDs.")
	MoveRefused = define("MOVE_REFUSED", "The target cannot change", "The new target could not keep an object, a value or a Pod as it is.")
)
