package diag

// What KRO would refuse, ignore or destroy, found before a definition is written.
var (
	GraphRefused     = define("KRO_GRAPH_REFUSED", "KRO would refuse the graph", "KRO's compiler, run with the cluster's schemas, does not accept the ResourceGraphDefinition.")
	BreakingChange   = define("KRO_BREAKING_CHANGE", "Breaking change to the schema", "The schema or the status changes in a way that KRO refuses. With `allow_breaking_changes` it is a warning.")
	ChangeIgnored    = define("KRO_CHANGE_IGNORED", "KRO ignores a change to the schema", "KRO does not notice the change, so the generated CRD stays as it is. It is a warning.")
	InstancesRolled  = define("KRO_INSTANCES_ROLLED", "The edit reaches every instance", "KRO runs a changed definition for all its instances at once. It is a warning.")
	KindTaken        = define("KRO_KIND_TAKEN", "Kind is defined otherwise", "The kind's CRD is not KRO's, or has another definition, scope or version.")
	UnsafeTransition = define("KRO_UNSAFE_TRANSITION", "Change needs two applies", "The new graph with the old spec would prune an object that is there before and after.")
	ChildPruned      = define("KRO_CHILD_PRUNED", "KRO would prune a needed object", "A child is now only read, or is a prerequisite, and KRO would delete it.")
	NullSent         = define("KRO_NULL_SENT", "KRO may send a null", "A field may come out null in a place where KRO cannot be made to leave it out. It is a warning.")
	NullWritten      = define("KRO_NULL_WRITTEN", "Import would change a child", "A definition that was installed with another tool has written a null into a child, and the provider's leaves the field out.")
	StatusPruned     = define("KRO_STATUS_PRUNED", "KRO does not store all of the field", "The graph reads a singleton's status field, of which the generated CRD drops a part.")
	HoistConflict    = define("KRO_NAMESPACE_OWNED", "KRO owns the Namespace", "A Namespace that is a child of a KRO instance cannot be hoisted, as KRO would prune it.")
)

// Problems of the kro target that only a cluster shows.
var (
	KROMissing        = define("KRO_MISSING", "KRO is not installed", "The cluster does not serve ResourceGraphDefinitions.")
	GraphMismatch     = define("KRO_GRAPH_MISMATCH", "Another definition is live", "The cluster's ResourceGraphDefinition is not the one that the instance was planned with.")
	OmitDisabled      = define("KRO_OMIT_DISABLED", "KRO's omit() is switched off", "The graph uses `omit()`, and the controller runs without the feature gate CELOmitFunction.")
	SpecPruned        = define("KRO_INSTANCE_SPEC_PRUNED", "Spec fields were dropped", "The API server dropped fields of an instance's spec, as the generated CRD does not have them.")
	KROVersion        = define("KRO_VERSION", "Problem with this version of KRO", "A version of KRO cannot run the composition, or has not been tested with the provider. In a plan it is a warning.")
	RepairUnconfirmed = define("KRO_REPAIR_UNCONFIRMED", "Instances have not caught up", "A definition that was edited by hand is put back, and some instance was not seen to be ready under it. It is a warning.")
	UpdateUnconfirmed = define("KRO_UPDATE_UNCONFIRMED", "Child has not caught up", "A child that is computed from a singleton or a hoisted Namespace was not seen to follow it. It is a warning.")
)
