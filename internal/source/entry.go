package source

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// nestingKeys are the keys that only an entry with a composition takes.
var nestingKeys = []string{"spec", "singleton"}

// entries reads resources, in the order of their ids. If the starting point is
// missing, an entry without a body may be meant for one of its entries.
func entries(a argument, startMissing bool) []plan.Entry {
	fields := a.fields()
	if len(fields) > plan.MaxNodes {
		a.report(diag.Errorf(diag.LimitExceeded, "resources has %d entries, and the limit is %d", len(fields), plan.MaxNodes).
			At(a.place).Fix("Use for_each, or split the composition."))
		return nil
	}
	var decoded []plan.Entry
	for _, field := range fields {
		entry := plan.Entry{ID: field.name, Place: field.place}
		field.name = "the entry " + diag.Quoted([]string{entry.ID})
		if isBareObject(field) || !field.hasKeys(entryKeys.Names()) {
			continue
		}
		hasBody := readBody(field, &entry, startMissing)
		// Without its iterators, the entry's expressions would seem to name things that do not exist.
		hasIterators := a.whole(func() { entry.ForEach = iterators(field.get("for_each")) })
		readOptions(field, &entry)
		if hasBody && hasIterators {
			decoded = append(decoded, entry)
		}
	}
	return decoded
}

// isBareObject reports an object that stands where its entry belongs.
func isBareObject(a argument) bool {
	bare := len(a.among("apiVersion", "kind")) == 2 && len(a.among(bodyKeys...)) == 0
	if bare {
		a.report(a.errorf("is a Kubernetes object, not an entry").Fix("Put the object under the key template."))
	}
	return bare
}

// readBody reports whether the entry got a body.
func readBody(a argument, entry *plan.Entry, startMissing bool) bool {
	given := a.among(bodyKeys...)
	if len(given) != 1 {
		if known := a.surely(bodyKeys...); len(known) > 1 {
			a.report(a.errorf("has more than one of %s", diag.Quoted(known)).Fix("Give each an entry of its own."))
		} else if len(given) == 0 && !startMissing {
			a.report(a.errorf("has none of %s", diag.Quoted(bodyKeys)).
				Fix("Give it one. To add options to an entry of the starting point, use that entry's id."))
		}
		a.gaps++
		return false
	}
	body := a.get(given[0])
	if body.name == "composition" {
		entry.Nested = nestedComposition(a)
		return entry.Nested != nil
	}
	for _, key := range a.surely(nestingKeys...) {
		a.report(a.get(key).errorf("goes with composition, not with %s", body.name).Fix("Remove it, or check its nesting."))
	}
	return a.whole(func() {
		switch body.name {
		case "template":
			entry.Template = body.object()
		case "external_ref":
			entry.ExternalRef = externalRef(body)
		case "manifests":
			entry.Manifests = manifests(body)
		case "files":
			entry.Manifests = fileObjects(body)
		case "kustomization":
			entry.Manifests = kustomization(body)
		case "chart":
			entry.Chart = chart(body)
		default:
			entry.Hook = hook(body)
		}
	})
}

func externalRef(a argument) *expr.Value {
	if !a.hasKeys([]string{"apiVersion", "kind", "metadata"}) {
		return nil
	}
	a.require("apiVersion", "kind", "metadata")
	a.get("metadata").hasKeys([]string{"name", "namespace", "selector"})
	return a.data().WithoutNulls()
}

// manifests reads a text, or a list of texts and objects.
func manifests(a argument) []*expr.Value {
	if a.value.Is(expr.ListKind) {
		return append([]*expr.Value{}, prerequisites(a)...)
	}
	return literalObjects(a)
}

func hook(a argument) *policy.Hook {
	if !a.hasKeys(hookKeys.Names()) {
		return nil
	}
	a.require("command")
	decoded := &policy.Hook{SatisfiedExternally: a.get("satisfied_externally").boolean(false)}
	for _, item := range a.get("command").filled() {
		text, _ := item.text()
		decoded.Command = append(decoded.Command, text)
	}
	return decoded
}

func nestedComposition(a argument) *plan.Nested {
	nested := &plan.Nested{}
	usable := a.whole(func() {
		nested.Singleton = a.get("singleton").word()
		if spec := a.get("spec"); spec.value.Is(expr.ExpressionKind) {
			nested.Spec = spec.data()
		} else {
			nested.Spec = spec.objectOrUnknown()
		}
	})
	if inner := a.get("composition"); inner.isObject() {
		nested.Definition = a.nested(inner)
	}
	if !usable || nested.Definition == nil {
		return nil
	}
	return nested
}

func readOptions(a argument, entry *plan.Entry) {
	entry.IncludeWhen = conditions(a.get("include_when"))
	entry.ReadyWhen = conditions(a.get("ready_when"))
	entry.FailedWhen = conditions(a.get("failed_when"))
	entry.Rerun = enum[policy.Rerun](a.get("rerun"))
	entry.Slot = a.get("slot").word()
	entry.ResourceScope = a.get("resource_scope").scope()
	entry.Readiness = name(a.get("readiness"))
	entry.After = names(a.get("after"))
	entry.AfterReady = names(a.get("after_ready"))
	entry.DeleteAfter = names(a.get("delete_after"))
	entry.OwnedBy = name(a.get("owned_by"))
	entry.Lifecycle = lifecycle(a.get("lifecycle"))
	for _, item := range a.get("ignore_fields").items() {
		if text, ok := item.text(); ok {
			if path := item.pathOf(text); path != nil {
				entry.IgnoreFields = append(entry.IgnoreFields, path)
			}
		}
	}
}

func name(a argument) plan.Name {
	if word := a.word(); word != "" {
		return plan.Name{Text: word, Place: a.place}
	}
	return plan.Name{}
}

func names(a argument) []plan.Name {
	var list []plan.Name
	for _, item := range a.items() {
		if decoded := name(item); decoded.Text != "" {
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
		SharedScope:    a.get("shared_scope").word(),
	}
}

func conditions(a argument) []*expr.Value {
	var list []*expr.Value
	for _, item := range a.items() {
		// Terraform makes strings of the booleans in a list that also holds an expression.
		if literal := item.value.JSON(); literal == "true" || literal == "false" {
			item.value = expr.Bool(literal == "true")
		}
		if _, isBool := item.value.Literal.(bool); isBool || isStandalone(item, "a boolean") {
			list = append(list, item.data())
		}
	}
	return list
}

// isStandalone reports whether a is one whole expression, or may yet be.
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
