package source

import (
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/plan/aspect"
)

// aspects reads the list of aspects, and their options by index. An aspect of which any part was skipped is left
// out, as it might match too much.
func aspects(a argument) ([]aspect.Aspect, map[int]plan.Entry) {
	var decoded []aspect.Aspect
	var options map[int]plan.Entry
	for _, item := range a.items() {
		var one aspect.Aspect
		var entry plan.Entry
		if !a.completes(func() { one, entry = readAspect(item), aspectOptions(item.get("options")) }) {
			continue
		}
		if one.Options != nil {
			if options == nil {
				options = map[int]plan.Entry{}
			}
			options[len(decoded)] = entry
		}
		decoded = append(decoded, one)
	}
	return decoded, options
}

// structuralKeys are the entry options that an aspect cannot set: they shape the
// graph, or decide what aspects select, before aspects are applied.
var structuralKeys = []string{"include_when", "for_each", "slot", "resource_scope", "after", "after_ready", "delete_after", "owned_by"}

// aspectOptions reads the options of an aspect, as an entry with no body.
func aspectOptions(a argument) plan.Entry {
	entry := plan.Entry{Place: a.place}
	accepted := slices.DeleteFunc(entryKeys.Names(), func(key string) bool {
		return slices.Contains(slices.Concat(bodyKeys, nestingKeys, structuralKeys), key)
	})
	if a.hasKeys(accepted) {
		readOptions(a, &entry)
	}
	return entry
}

func readAspect(a argument) aspect.Aspect {
	edits := []string{"labels", "annotations", "override", "options"}
	wellFormed := a.completes(func() { a.hasKeys(aspectKeys.Names()) })
	if wellFormed && len(a.givenKeys(edits...)) == 0 {
		a.report(a.errorf("changes nothing").Fix("Give it one of %s, or make it null.", diag.Quoted(edits)))
	}
	metadataVerbs := []string{string(aspect.Merge), string(aspect.Replace)}
	return aspect.Aspect{
		Where:       selector(a.get("where")),
		Expect:      enum[aspect.Cardinality](a.get("expect")),
		Labels:      operation(a.get("labels"), metadataVerbs),
		Annotations: operation(a.get("annotations"), metadataVerbs),
		Overrides:   overrides(a.get("override")),
		Options:     a.get("options").data().WithoutNulls(),
		Place:       a.place,
	}
}

func selector(a argument) aspect.Selector {
	a.hasKeys(selectorKeys.Names())
	where := aspect.Selector{
		Kinds: a.get("kinds").nonEmptyTexts(), ID: a.get("id").nonEmptyText(), Slot: a.get("slot").nonEmptyText(),
		Name: a.get("name").nonEmptyText(), Namespace: a.get("namespace").nonEmptyText(),
	}
	for _, label := range a.get("labels").fields() {
		if where.Labels == nil {
			where.Labels = map[string]string{}
		}
		where.Labels[label.name], _ = label.text()
	}
	if a.value.Contains(looksComputed) {
		a.report(a.errorf("holds an expression, but aspects choose their resources before there is an instance").
			Fix("Select by id, slot or kinds, or by a literal name, namespace or label."))
	}
	return where
}

func looksComputed(leaf *expr.Value) bool {
	text, _ := leaf.Text()
	return strings.Contains(text, opening)
}

func overrides(a argument) []aspect.Override {
	var decoded []aspect.Override
	spellings := map[string]string{}
	for _, field := range a.fields() {
		path, op := field.pathOf(field.name), operation(field, operationKeys.Names())
		if path == nil || op == nil {
			continue
		}
		if other, taken := spellings[path.String()]; taken {
			a.report(field.errorf("is the same path as %s", other).Fix("Keep one, or move one to a later aspect."))
		}
		spellings[path.String()] = field.name
		decoded = append(decoded, aspect.Override{Path: path, Operation: *op})
	}
	return decoded
}

// operation reads an object with exactly one of the verbs. It returns nil if a is absent, unknown or faulty.
func operation(a argument, verbs []string) *aspect.Operation {
	if !a.given() {
		return nil
	}
	given := a.givenKeys(verbs...)
	if a.value.IsUnknown() || len(given) > 1 && len(a.knownKeys(verbs...)) <= 1 {
		a.skipped++
		return nil
	}
	if removal := a.value.Get(string(aspect.Replace)); len(given) == 0 && removal != nil {
		a.hasKeys(verbs)
		return &aspect.Operation{Verb: aspect.Replace, Operand: removal}
	}
	if len(given) != 1 {
		a.report(notAnOperation(a, verbs))
		return nil
	}
	a.hasKeys(verbs)
	return &aspect.Operation{Verb: aspect.Verb(given[0]), Operand: a.get(given[0]).data()}
}

func notAnOperation(a argument, verbs []string) diag.Diagnostic {
	problem := a.errorf("must be an object with exactly one of %s", diag.Quoted(verbs))
	if keys := a.givenKeys(a.value.Keys()...); len(keys) == 1 {
		if _, near := diag.Nearest(keys[0], verbs); near {
			return problem.Suggest(keys[0], verbs)
		}
	}
	return problem.Fix("Write { %s = VALUE }. For two operations on one field, use two aspects.", verbs[0])
}
