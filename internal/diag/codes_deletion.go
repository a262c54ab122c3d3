package diag

// What a deletion left behind.
var (
	ObjectRetained    = define("OBJECT_RETAINED", "Object was kept", "A deletion left an object in place, because of its deletion policy or because something still needs it.")
	ResourceRemains   = define("RESOURCE_REMAINS", "Object is not gone yet", "The time ran out before an object or one of its descendants was gone.")
	FinalizersRemain  = define("FINALIZERS_REMAIN", "Finalizers hold an object", "An object is being deleted, and a controller has not removed its finalizer.")
	InstancesRemain   = define("INSTANCES_REMAIN", "Definition still has instances", "A ResourceGraphDefinition is not deleted while it has instances, which would be stranded.")
	OwnershipUnproven = define("OWNERSHIP_UNPROVEN", "Deletion is not proven safe", "There is no evidence that an object is unused, or of where an object in a Namespace comes from.")
	ContentsUnknown   = define("OCCUPANTS_UNKNOWN", "Contents cannot be listed", "A Namespace or definition is not deleted while some of what it holds cannot be listed.")
	CleanupError      = define("CLEANUP_ERROR", "Deletion failed", "The cluster refused or failed a request of a deletion.")
)
