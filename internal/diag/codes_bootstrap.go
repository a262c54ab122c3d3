package diag

// Problems of the runtime bootstrap.
var (
	ManifestUnavailable = define("MANIFEST_UNAVAILABLE", "Flux's manifest cannot be downloaded", "The download failed, took too long or was too large.")
	ManifestInvalid     = define("MANIFEST_INVALID", "Not Flux's manifest", "The text is not an install manifest of Flux, or is that of another version.")
	ChecksumMismatch    = define("CHECKSUM_MISMATCH", "Flux's manifest has another checksum", "The manifest is not the one that flux_manifest_sha256, or the plan, names.")
	RuntimeInUse        = define("RUNTIME_IN_USE", "KRO is still in use", "The runtime is not removed while ResourceGraphDefinitions remain, whose instances would be stranded.")

	GuardNotServed       = define("LABEL_GUARD_NOT_SERVED", "Label guard is not served", "The cluster answered that it has no MutatingAdmissionPolicy, so the guard is left out.")
	GuardDiscoveryFailed = define("LABEL_GUARD_DISCOVERY_FAILED", "Label guard's discovery failed", "The cluster did not say whether it has MutatingAdmissionPolicy. A guard that is there stays, and none is added.")
	GuardUnresolved      = define("LABEL_GUARD_UNRESOLVED", "Label guard's version is not resolved", "There is no cluster to ask, and no version is pinned.")
	GuardPinIgnored      = define("LABEL_GUARD_PIN_IGNORED", "Label guard's pin is ignored", "TYPEKRO_LABEL_GUARD_API_VERSION is not a version that has MutatingAdmissionPolicy.")
)
