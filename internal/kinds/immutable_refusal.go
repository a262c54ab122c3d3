package kinds

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A cause's message quotes the refused value, which may say anything, between
// a fixed start and the server's own words. So each pattern is anchored.
var (
	forbiddenAsImmutable = regexp.MustCompile(`^Forbidden: (` + strings.Join([]string{
		`field is immutable`,
		`(spec|spec\.persistentvolumesource) is immutable after creation`,
		`updates to statefulset spec for fields other than `,
		`pod updates may not change fields other than `,
		`updates to \w+ are forbidden\.$`,
		`may not be changed in an update\.$`,
	}, "|") + `)`)
	invalidAsImmutable = regexp.MustCompile(`: (` + strings.Join([]string{
		`[\w.]+ is immutable\.?`,
		`may not change once set`,
		`cannot change roleRef`,
		`failed rule: self == oldSelf`,
	}, "|") + `)$`)
)

// ImmutableFields returns the fields for which the API server refused an update, if the only reason was that they
// are immutable. Otherwise it returns nil. A caller may delete the object to recreate it, and any other reason
// would make that create fail too.
func ImmutableFields(status metav1.Status) []string {
	if status.Reason != metav1.StatusReasonInvalid || status.Details == nil || strings.HasPrefix(status.Message, "admission webhook ") {
		return nil
	}
	var fields []string
	for _, cause := range status.Details.Causes {
		if !isImmutabilityCause(cause) {
			return nil
		}
		fields = append(fields, cause.Field)
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

func isImmutabilityCause(cause metav1.StatusCause) bool {
	// An immutable uid or creationTimestamp means that this is another object.
	if cause.Field == "" || strings.HasPrefix(cause.Field, "metadata.") {
		return false
	}
	switch cause.Type {
	case metav1.CauseTypeForbidden:
		return forbiddenAsImmutable.MatchString(cause.Message)
	case metav1.CauseTypeFieldValueInvalid:
		return invalidAsImmutable.MatchString(cause.Message)
	default:
		return false
	}
}
