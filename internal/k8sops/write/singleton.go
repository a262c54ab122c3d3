package write

import (
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// A singleton's RGD and prerequisites are shared by its consumers' compositions,
// and by its own composition if that is deployed too. Its own then has the say.

// meetsOwnDefinition reports whether a singleton's definition meets the same
// object of a composition that is deployed for itself, or the other way round.
func (w *writer) meetsOwnDefinition(marks map[string]string) bool {
	owner := marks[artifact.OwnerAnnotation]
	if !w.Owner.IsDefinition() || owner == "" || strings.Contains(owner, "/") {
		return false
	}
	return w.Entry.Lifecycle.DefinesSingleton() || marks[artifact.ScopeAnnotation] == policy.SingletonDefinitions
}

// hasTheSay reports whether we take the owner's marks of a shared object from its consumers.
func (w *writer) hasTheSay(marks map[string]string) bool {
	return !w.Entry.Lifecycle.DefinesSingleton() && w.meetsOwnDefinition(marks)
}

// checkMaker refuses to change a singleton's definition that another composition made.
func (w *writer) checkMaker(live cluster.Object, changes []expr.Path) error {
	maker := cluster.Meta(live).GetAnnotations()[artifact.OwnerAnnotation]
	if !w.Entry.Lifecycle.DefinesSingleton() || len(changes) == 0 || maker == "" || maker == w.Owner.ID() {
		return nil
	}
	differences := make([]string, len(changes))
	for i, path := range changes {
		differences[i] = path.String()
	}
	problem := artifact.SingletonMismatch(w.Entry.String(), maker, differences)
	if w.Mode != Real {
		problem.Severity = diag.SeverityWarning // the maker may make the same edit earlier in the same apply
	}
	return problem
}
