package redact

import (
	"regexp"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

var (
	// evaluationFailure is how KRO reports an expression, and then why it failed.
	evaluationFailure = regexp.MustCompile(`\b((?:eval|convert) "(?:[^"\\]|\\.)*": ).*`)
	identifier        = regexp.MustCompile(`\w+`)
)

// Variable adds the id of a node that holds a secret. Why an expression on it
// failed in KRO is masked whole: the cause may quote a value halfway derived
// from the secret, which no search would recognise.
func (r *Redactor) Variable(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.variables = append(r.variables, id)
}

func (r *Redactor) withoutCauses(message string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	holdsSecret := func(name string) bool { return name == artifact.SecretsVariable || slices.Contains(r.variables, name) }
	return evaluationFailure.ReplaceAllStringFunc(message, func(failure string) string {
		expression := evaluationFailure.FindStringSubmatch(failure)[1]
		if slices.ContainsFunc(identifier.FindAllString(failure, -1), holdsSecret) {
			return expression + expr.MaskText
		}
		return failure
	})
}
