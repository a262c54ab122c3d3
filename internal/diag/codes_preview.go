package diag

// What a plan cannot show by its objects alone.
var (
	InactiveByReference = define("INACTIVE_BY_REFERENCE", "A node is left out for naming an inactive one", "A node names an inactive node only in a branch that is not taken, and by KRO's rule is inactive too. It is a warning.")
	DecodedTwice        = define("DECODED_TWICE", "A Secret's data is decoded twice", "An expression calls `base64.decode` on a Secret's data, which CEL has decoded already. It is a warning.")
	StatusDiffers       = define("STATUS_DIFFERS", "A status field is not as planned", "The cluster gave a status field another value than the plan knew. State holds the planned one until the next refresh. It is a warning.")
)
