package diag

// KROVersion is about a release of KRO that differs from the tested one.
var KROVersion = define("KRO_VERSION", "Problem with this version of KRO", "A version of KRO cannot run the composition, or has not been tested with the provider. In a plan it is a warning.")
