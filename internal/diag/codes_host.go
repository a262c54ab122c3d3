package diag

// Problems between a host's state and the cluster.
var (
	ConnectionUnknown  = define("CONNECTION_UNKNOWN", "The connection is not known yet", "An argument of the provider block is unknown, and the operation cannot do without the cluster.")
	ConnectionFailed   = define("CONNECTION_FAILED", "Cannot use the cluster", "No cluster is configured, or it does not answer, or it refuses the credentials.")
	OtherCluster       = define("OTHER_CLUSTER", "Connected to another cluster", "A resource is on another cluster than the one now connected. It is a warning if the configuration asks for that, and an error if the kubeconfig's current context has changed or the plan was made for the other cluster.")
	DryRunSkipped      = define("DRY_RUN_SKIPPED", "The plan was not checked against the cluster", "The cluster could not be reached for `dry_run`. The preview is complete without it.")
	IdentityUnknown    = define("IDENTITY_UNKNOWN", "The identity is not known yet", "The kind, name, namespace or target of an existing resource is only known at apply, so it is taken to be unchanged.")
	ImportMismatch     = define("IMPORT_MISMATCH", "Import does not match", "An import id is malformed, or names something other than what the configuration describes.")
	Superseded         = define("SUPERSEDED", "Taken over by a later create", "Another resource, state or run has since created the same instance or composition, and its objects are now that one's.")
	SpecUnrecorded     = define("SPEC_UNRECORDED", "The spec is not fully recorded", "A configuration that is generated for an instance lacks its spec, or a part of it.")
	KeptForReplacement = define("KEPT_FOR_REPLACEMENT", "Objects are kept for the replacement", "The delete half of a replacement left the objects for the create half. If the run stops between the two, they are in no state until the next apply. It is a warning.")
)
