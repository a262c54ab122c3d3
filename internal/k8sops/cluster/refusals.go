package cluster

import (
	"regexp"
	"strings"
)

// ExceedsQuota reports whether a write was refused by a ResourceQuota.
func ExceedsQuota(err error) bool { return says(err, "exceeded quota") }

// LacksDefaultAccount reports whether a write was refused because its new namespace has no default ServiceAccount yet.
func LacksDefaultAccount(err error) bool { return says(err, `serviceaccount "default" not found`) }

// IsAllocated reports whether a Service was refused because another has its address or its node port.
func IsAllocated(err error) bool {
	return Is(err, Invalid) && strings.Contains(err.Error(), "is already allocated")
}

// FailedLookup matches the refusals in which the server's own admission has not found an account, a role or a class.
var FailedLookup = regexp.MustCompile(`(?:rbac.authorization.k8s.io|serviceaccount|RuntimeClass) "[^"]*" not found|no PriorityClass with name`)

// LacksPrerequisite reports whether a request failed only for lack of something that an apply may create first:
// a kind, a webhook's backend, a namespace, or an account, role or class that admission looks up.
func LacksPrerequisite(err error) bool {
	return Is(err, KindNotServed, WebhookNotReady, NamespaceMissing, NamespaceTerminating, ReferenceMissing) ||
		Is(err, AdmissionRefused, Forbidden) && FailedLookup.MatchString(err.Error())
}

// MayLackPrerequisite reports whether any other admission, such as a webhook, says that it has not found something.
func MayLackPrerequisite(err error) bool { return says(err, "not found") || says(err, " was found") }

// says looks at the message, as admission gives its reasons only as text.
func says(err error, text string) bool {
	return Is(err, AdmissionRefused, Forbidden) && strings.Contains(err.Error(), text)
}
