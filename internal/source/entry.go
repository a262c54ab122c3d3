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
		hasIterators := a.completes(func() { entry.ForEach = iterators(field.get("for_each")) })
		readOptions(field, &entry)
		if hasBody && hasIterators {
			decoded = append(decoded, entry)
		}
	}
	return decoded
}

// isBareObject reports an error if a Kubernetes object is given where an entry belongs.
func isBareObject(a argument) bool {
	bare := len(a.givenKeys("apiVersion", "kind")) == 2 && len(a.givenKeys(bodyKeys...)) == 0
	if bare {
		a.report(a.errorf("is a Kubernetes object, not an entry").Fix("Put the object under the key template."))
	}
	return bare
}

// readBody reports whether the entry got a body.
func readBody(a argument, entry *plan.Entry, startMissing bool) bool {
	given := a.givenKeys(bodyKeys...)
	if len(given) != 1 {
		if known := a.knownKeys(bodyKeys...); len(known) > 1 {
			a.report(a.errorf("has more than one of %s", diag.Quoted(known)).Fix("Give each an entry of its own."))
		} else if len(given) == 0 && !startMissing {
			a.report(a.errorf("has none of %s", diag.Quoted(bodyKeys)).
				Fix("Give it one. To add options to an entry of the starting point, use that entry's id."))
		}
		a.skipped++
		return false
	}
	body := a.get(given[0])
	if body.name == "composition" {
		entry.Nested = nestedComposition(a)
		return entry.Nested != nil
	}
	for _, key := range a.knownKeys(nestingKeys...) {
		a.report(a.get(key).errorf("goes with composition, not with %s", body.name).Fix("Remove it, or check its nesting."))
	}
	return a.completes(func() {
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

func hook(a argument) *policy.Hook {
	if !a.hasKeys(hookKeys.Names()) {
		return nil
	}
	a.require("command")
	decoded := &policy.Hook{SatisfiedExternally: a.get("satisfied_externally").boolean(false)}
	for _, item := range a.get("command").nonEmptyItems() {
		text, _ := item.text()
		decoded.Command = append(decoded.Command, text)
	}
	return decoded
}

func nestedComposition(a argument) *plan.Nested {
	nested := &plan.Nested{}
	usable := a.completes(func() {
		nested.Singleton = a.get("singleton").nonEmptyText()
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
