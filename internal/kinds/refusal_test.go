package kinds

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestImmutableFieldsSaysNoToEveryOtherRefusal(t *testing.T) {
	invalid := func(causes ...*field.Error) metav1.Status { return apierrors.NewInvalid(Job, "a", causes).ErrStatus }
	size, name := field.NewPath("spec", "size"), field.NewPath("spec", "name")
	immutable := field.Invalid(size, 2, "field is immutable")
	fromWebhook := invalid(immutable)
	fromWebhook.Message = `admission webhook "guard.example.test" denied the request: ` + fromWebhook.Message

	for label, test := range map[string]struct {
		status metav1.Status
		want   []string
	}{
		"immutable":                 {invalid(immutable), []string{"spec.size"}},
		"a CRD's rules":             {invalid(field.Invalid(size, 2, "failed rule: self == oldSelf"), field.Invalid(name, "a", "Value is immutable")), []string{"spec.name", "spec.size"}},
		"immutable and invalid too": {invalid(immutable, field.Required(name, "")), nil},
		"a value with those words":  {invalid(field.Invalid(name, "a: field is immutable", "must be a DNS label")), nil},
		"and no detail after them":  {invalid(field.Invalid(name, "a: field is immutable", "")), nil},
		"a PVC that would shrink":   {invalid(field.Forbidden(size, "field can not be less than status.capacity")), nil},
		"another object's uid":      {invalid(field.Invalid(field.NewPath("metadata", "uid"), "1", "field is immutable")), nil},
		"a webhook's":               {fromWebhook, nil},
		"no causes":                 {invalid(), nil},
		"no details":                {metav1.Status{Reason: metav1.StatusReasonInvalid, Message: "field is immutable"}, nil},
		"a conflict":                {apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("field is immutable")).ErrStatus, nil},
	} {
		if diff := cmp.Diff(test.want, ImmutableFields(test.status)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", label, diff)
		}
	}
}
