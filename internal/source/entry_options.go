package source

import (
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func readOptions(a argument, entry *plan.Entry) {
	entry.IncludeWhen = conditions(a.get("include_when"))
	entry.ReadyWhen = conditions(a.get("ready_when"))
	entry.FailedWhen = conditions(a.get("failed_when"))
	entry.Rerun = enum[policy.Rerun](a.get("rerun"))
	entry.Slot = a.get("slot").nonEmptyText()
	entry.ResourceScope = a.get("resource_scope").scope()
	entry.Readiness = name(a.get("readiness"))
	entry.After = names(a.get("after"))
	entry.AfterReady = names(a.get("after_ready"))
	entry.DeleteAfter = names(a.get("delete_after"))
	entry.OwnedBy = name(a.get("owned_by"))
	entry.Lifecycle = lifecycle(a.get("lifecycle"))
	for _, item := range a.get("ignore_fields").items() {
		text, ok := item.text()
		if !ok {
			continue
		}
		path := item.pathOf(text)
		if path != nil {
			entry.IgnoreFields = append(entry.IgnoreFields, path)
		}
	}
}

func name(a argument) plan.Name {
	text := a.nonEmptyText()
	if text == "" {
		return plan.Name{}
	}
	return plan.Name{Text: text, Place: a.place}
}

func names(a argument) []plan.Name {
	var list []plan.Name
	for _, item := range a.items() {
		decoded := name(item)
		if decoded.Text != "" {
			list = append(list, decoded)
		}
	}
	return list
}

func lifecycle(a argument) plan.LifecycleOptions {
	a.hasKeys(lifecycleKeys.Names())
	return plan.LifecycleOptions{
		Creation:       enum[policy.Creation](a.get("creation")),
		Management:     enum[policy.Management](a.get("management")),
		Deletion:       enum[policy.Deletion](a.get("deletion")),
		UnusedEvidence: enum[policy.Evidence](a.get("unused_evidence")),
		SharedScope:    a.get("shared_scope").nonEmptyText(),
	}
}

func conditions(a argument) []*expr.Value {
	var list []*expr.Value
	for _, item := range a.items() {
		// Terraform makes strings of the booleans in a list that also holds an expression.
		if literal := item.literal(); literal == "true" || literal == "false" {
			item.value = expr.Bool(literal == "true")
		}
		if _, isBool := item.value.Literal.(bool); isBool || isStandalone(item, "a boolean") {
			list = append(list, item.data())
		}
	}
	return list
}

// isStandalone reports whether a is a single expression, or is unknown. If not, it reports an error.
func isStandalone(a argument, alternative string) bool {
	_, isText := a.value.Text()
	switch {
	case a.value.IsUnknown(), a.value.Is(expr.ExpressionKind):
		return true
	case isText:
		a.report(a.errorf("is plain text, where an expression belongs").Fix("Write it as ${...}, which is $${...} in a Terraform string."))
	case a.value.Is(expr.TemplateKind):
		a.report(a.errorf("has text around its expression").Fix("Write one ${...}, with no space or line break before or after it."))
	default:
		a.report(a.errorf("must be an expression or %s, not %s", alternative, a.value.TypeName()))
	}
	return false
}

// dimensions returns for_each as a list of one-entry maps. One map stands for
// its entries, in the order of their names.
func dimensions(forEach *expr.Value) *expr.Value {
	if !forEach.Is(expr.ObjectKind) {
		return forEach
	}
	list := expr.List().At(forEach.Place)
	for _, key := range forEach.Keys() {
		if field := forEach.Fields[key]; !field.IsNull() {
			list.Items = append(list.Items, expr.Object(map[string]*expr.Value{key: field}).At(forEach.Place))
		}
	}
	return list
}

func iterators(a argument) []expr.Iterator {
	if a.value.IsComputed() {
		a.report(a.errorf("needs a name for its items").Fix("Write { NAME = LIST }, and read each item as ${NAME}."))
		return nil
	}
	a.value = dimensions(a.value)
	var list []expr.Iterator
	for _, dimension := range a.items() {
		fields := dimension.fields()
		if len(fields) != 1 && dimension.value.Is(expr.ObjectKind) {
			a.report(dimension.errorf("has %d entries, and must have one", len(fields)).Fix("Give each iterator an item of its own: [{ a = ... }, { b = ... }]."))
		}
		for _, field := range fields {
			if field.value.Is(expr.ListKind) || isStandalone(field, "a list") {
				list = append(list, expr.Iterator{Name: field.name, List: field.data()})
			}
		}
	}
	return list
}
