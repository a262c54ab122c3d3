package write

import (
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// definition is the digest of what we insist on in an object of a shared scope, and empty for any other.
func (w *writer) definition() string {
	lifecycle := w.Entry.Lifecycle
	insists := lifecycle.Management == policy.Authoritative && w.Policy.Strategy != policy.CreateOnly
	if !insists || w.Entry.Role != artifact.RoleApplication || lifecycle.Instancing.Kind != policy.PerScope {
		return ""
	}
	return w.Declared.Digest()
}

// agree keeps the consumers of an object from overwriting each other in turn.
// Only one whose last definition is the object's present one may change it.
func (w *writer) agree(live cluster.Object, changes []expr.Path) error {
	ours, present := w.definition(), cluster.Meta(live).GetAnnotations()[artifact.DefinitionAnnotation]
	others := w.otherConsumers(live)
	w.agreed = present
	switch {
	case ours == "" || ours == present || (present == "" && len(changes) == 0):
	case len(others) == 0, TokenOf(live, w.Owner) != "" && (present == "" || present == w.Entry.Written.Definition):
		w.agreed = ours
	case len(changes) > 0:
		problem := diag.Errorf(diag.SharedMismatch, "%s is shared with %s, and this definition would change %s", w.Entry.Ref, strings.Join(others, ", "), artifact.Enumerate(changes)).
			Fix(`Give all its consumers the same definition, or set management = "cooperative" to share it with different ones. It was not changed.`)
		if w.Mode != Real {
			problem.Severity = diag.SeverityWarning // another consumer may change it earlier in the same apply
		}
		return problem
	}
	return nil
}
