package rgd

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func (w *writer) status() *expr.Value {
	var status *expr.Value
	for _, projection := range w.Status.Projections {
		if projection.PersistedPath != nil {
			status = withPath(status, projection.Path, w.text(allOrNothing(w.inKeyOrder(projection.Value, nil))))
		}
	}
	digest, _ := w.digest.Term()
	status = withPath(status, artifact.GraphStatusPath[1:], w.text(asDependentOn(expr.InstanceRoot, digest, expr.Const(""))))
	// The field is there even without secrets, as KRO takes its removal for a breaking change.
	secrets := asDependentOn(expr.InstanceRoot, expr.Const("none"), expr.Const(""))
	if w.hasSecrets {
		secrets = secretsVersion()
	}
	return withPath(status, artifact.SecretsStatusPath[1:], w.text(secrets))
}

// asDependentOn makes a constant read the variable root, with a test that always holds, as KRO refuses a constant
// in a status. never is the other branch, of the same type.
func asDependentOn(root string, constant, never *expr.Term) *expr.Value {
	return expr.Call(operators.Conditional, exists(expr.Ident(root)), constant, never).Value()
}

func exists(object *expr.Term) *expr.Term {
	return expr.Call(operators.NotEquals, object.Select("metadata", "name"), expr.Const(""))
}

func secretsVersion() *expr.Value {
	return expr.Ident(artifact.SecretsVariable).Select("metadata", "resourceVersion").Value()
}

// allOrNothing makes each item of a list missing while any is. KRO would store the
// others, with a null in the gap for which the server refuses the whole status.
func allOrNothing(field *expr.Value) *expr.Value {
	if !field.Is(expr.ListKind) || len(field.Expressions()) < 2 {
		return field
	}
	whole, _ := field.Term()
	if !slices.ContainsFunc(field.Items, func(item *expr.Value) bool { return !item.IsComputed() }) {
		return whole.Value()
	}
	// As one expression, an object in it would be a map to KRO, and so a breaking change of an imported RGD.
	complete := expr.Call(operators.Greater, expr.Call("size", whole), expr.Const(int64(0)))
	return field.Map(func(leaf *expr.Value) *expr.Value {
		term, _ := leaf.Term()
		return expr.Call(operators.Conditional, complete, term, term).Value()
	})
}

func withPath(object *expr.Value, path expr.Path, field *expr.Value) *expr.Value {
	return object.WithPath(field, keysOf(path)...)
}

func keysOf(path expr.Path) []string {
	keys := make([]string, len(path))
	for i, step := range path {
		keys[i] = step.Key
	}
	return keys
}
