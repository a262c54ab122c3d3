package cluster

import "strings"

// ExceedsQuota reports whether a write was refused by a ResourceQuota.
func ExceedsQuota(err error) bool { return says(err, "exceeded quota") }

// LacksDefaultAccount reports whether a write was refused because its new namespace has no default ServiceAccount yet.
func LacksDefaultAccount(err error) bool { return says(err, `serviceaccount "default" not found`) }

// LacksPrerequisite reports whether a request failed only for lack of something that an apply may create first:
// a kind, a webhook's backend, a namespace, or an account, role or class that admission looks up.
func LacksPrerequisite(err error) bool {
	return Is(err, KindNotServed, WebhookNotReady, NamespaceMissing, NamespaceTerminating, ReferenceMissing) || says(err, "not found") || says(err, " was found")
}

// says looks at the message, as admission gives its reasons only as text.
func says(err error, text string) bool {
	return Is(err, AdmissionRefused, Forbidden) && strings.Contains(err.Error(), text)
}
