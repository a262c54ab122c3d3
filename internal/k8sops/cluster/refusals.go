package cluster

import "strings"

// Admission gives these reasons only as text.

// ExceedsQuota reports whether a write was refused by a ResourceQuota.
func ExceedsQuota(err error) bool { return says(err, "exceeded quota") }

// LacksDefaultAccount reports whether a write was refused because its new namespace has no default ServiceAccount yet.
func LacksDefaultAccount(err error) bool { return says(err, `serviceaccount "default" not found`) }

// LacksObject reports whether a write was refused because admission has not found an account, a role or a class.
func LacksObject(err error) bool { return says(err, "not found") || says(err, " was found") }

func says(err error, text string) bool {
	return Is(err, AdmissionRefused, Forbidden) && strings.Contains(err.Error(), text)
}
