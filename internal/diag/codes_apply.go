package diag

// Problems in running a plan against a cluster.
var (
	RequestFailed    = define("REQUEST_FAILED", "Request failed", "The cluster could not be reached, or did not answer a request.")
	Forbidden        = define("FORBIDDEN", "Missing RBAC permission", "The user is not allowed to use a verb on a resource.")
	WriteRefused     = define("WRITE_REFUSED", "Object was refused", "The API server or an admission controller refused an object.")
	ServerWarning    = define("SERVER_WARNING", "Warning from the cluster", "The API server accepted an object with a warning.")
	NamespaceMissing = define("NAMESPACE_MISSING", "Namespace not found", "A namespace does not exist or is being deleted, and the composition does not make it.")
	KindMissing      = define("KIND_MISSING", "Kind is not served", "The cluster does not serve a kind that the composition uses.")
	ObjectMissing    = define("OBJECT_MISSING", "Object not found", "An object that has to exist already does not.")
	ObjectExists     = define("OBJECT_EXISTS", "Object already exists", "An object exists, and is not managed by this instance or composition.")
	ObjectAdopted    = define("OBJECT_ADOPTED", "Object is taken over", "An existing object is taken over, and from then on follows the deletion policy.")
	NotUpdated       = define("NOT_UPDATED", "Object was not updated", "An object differs from its definition, and the strategy `create-only` leaves it so.")
	ImmutableField   = define("IMMUTABLE_FIELD", "Field cannot be changed", "A change needs the object to be deleted and recreated.")
	FieldConflict    = define("FIELD_CONFLICT", "Field has another manager", "Server-side apply met a field that another manager owns.")
	ObjectFailed     = define("OBJECT_FAILED", "Object has failed", "An object has failed for good, so that waiting longer is of no use.")
	TimedOut         = define("TIMED_OUT", "Timed out", "The time limit passed before an object was there or ready, or before a reference had its data.")
	Interrupted      = define("INTERRUPTED", "Interrupted", "The run was cancelled. What it had done is kept and recorded.")
	HookFailed       = define("HOOK_FAILED", "Hook failed", "A hook's command failed, or hooks are disabled.")
	RolledBack       = define("ROLLED_BACK", "Rolled back", "The objects that a failed run had created were deleted.")
	Resumed          = define("RESUMED", "Earlier objects were resumed", "A run found objects of an earlier create of the same instance, and went on with them.")
	PrunedUnseen     = define("PRUNED_UNSEEN", "Objects outside the plan will be deleted", "The inventory has objects that the configuration lacks and that no apply from this state has written.")
	SharedMismatch   = define("SHARED_MISMATCH", "Consumers disagree", "The consumers of an object in a shared scope define it differently.")
	DuplicateCreate  = define("DUPLICATE_INSTANCE", "Declared twice", "Two resources of one run create the same instance or composition.")
	ManagedElsewhere = define("MANAGED_ELSEWHERE", "Managed by another tool", "An instance is managed by Terraform and the standalone command is asked to change it, or the other way round.")
	TargetChanged    = define("TARGET_CHANGED", "Instance runs on the other target", "The CLI was given no target, and what it is to deploy is on `kro`.")
	InventoryLost    = define("INVENTORY_LOST", "Inventory is missing", "An inventory is gone although its objects are there. They were found by their ownership labels and annotations.")
	NothingToImport  = define("NOTHING_TO_IMPORT", "Nothing to import", "The cluster has no inventory of the instance or composition.")
	PinnedSecret     = define("PINNED_SECRET", "Pinned Secret was changed", "The Secret that pins the sensitive inputs was edited, or no longer has the value of a version in use.")
)

// Problems with the fields of an object that others write too.
var (
	FieldKept       = define("FIELD_KEPT", "Field stays for another manager", "A field that the plan removes or changes stays as it is, because another manager holds it.")
	FieldDisplaced  = define("FIELD_DISPLACED", "Another manager's field is removed", "Someone set a field in the place of a declared one. The server does not accept both, so it is removed.")
	FieldNotApplied = define("FIELD_NOT_APPLIED", "Field was not applied", "The server accepted a write, but its reply still has the old value of a field that was changed or removed.")
)

// What a failed apply reports with on_failure = "restore".
var (
	Restored    = define("RESTORED", "Objects were put back", "The objects that a failed run had updated are again as they were before it.")
	NotRestored = define("NOT_RESTORED", "A change was not undone", "A failed run could not put an object back as it was, or could not undo its work without deleting what was there before.")
)

// Problems with singletons.
var (
	SingletonMismatch = define("SINGLETON_MISMATCH", "Singleton differs", "A composition asks for a singleton other than the one in the cluster, and only the composition that made it may change it. In a plan it is a warning.")
	SingletonShared   = define("SINGLETON_SHARED", "Singleton and instance clash", "A singleton belongs to its consumers and is not managed as an instance, and an instance is never used as a singleton.")
)
