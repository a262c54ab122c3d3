package readiness

import (
	"slices"
	"strings"
)

// conditionList says where an object keeps conditions: at path, or at path in each item of the list outer.
type conditionList struct{ outer, path string }

var (
	ownConditions      = conditionList{path: conditionsPath}
	embeddedConditions = conditionList{path: "status.conditionedStatus.conditions"}
	parentConditions   = conditionList{"status.parents", "conditions"}
	ancestorConditions = conditionList{"status.ancestors", "conditions"}
	listenerConditions = conditionList{"status.listeners", "conditions"}

	// Some operators write a boolean, or lower case.
	conditionStatus = item.asText("status", constant(""))
	saysTrue        = among(conditionStatus, "True", "true")
	saysFalse       = among(conditionStatus, "False", "false")
)

func (l conditionList) has(test term[bool]) term[bool] {
	if l.outer == "" {
		return object.hasItem(l.path, test)
	}
	return object.hasItem(l.outer, item.hasItem(l.path, test))
}

func (l conditionList) items(in scope) []scope {
	if l.outer == "" {
		return object.items(in, l.path)
	}
	var all []scope
	for _, entry := range object.items(in, l.outer) {
		all = append(all, item.items(entry, l.path)...)
	}
	return all
}

// where holds if a condition of one of the types passes test, and is not of an older generation.
func (l conditionList) where(types []string, test term[bool], doc string) check {
	ofType := among(item.text("type"), types...)
	passes := and(and(ofType, test), not(conditionIsOld))
	describe := func(in scope) string {
		found := l.items(in)
		for _, wanted := range []term[bool]{passes, and(ofType, not(conditionIsOld))} {
			if i := slices.IndexFunc(found, wanted.eval); i >= 0 {
				return describeCondition(found[i])
			}
		}
		return "it has no " + types[0] + " condition for the latest change"
	}
	if l.outer != "" {
		doc += " in " + code(strings.TrimPrefix(l.outer, "status."))
	}
	return check{holds: l.has(passes), doc: code(types...) + doc, describe: describe}
}

func (l conditionList) isTrue(types ...string) check { return l.where(types, saysTrue, "") }

func (l conditionList) notTrue(types ...string) check {
	return l.where(types, not(saysTrue), " is not true")
}

func isTrue(types ...string) check { return ownConditions.isTrue(types...) }

func isFalse(types ...string) check { return ownConditions.where(types, saysFalse, " is false") }

func notTrue(types ...string) check { return ownConditions.notTrue(types...) }

// falseFor holds if a condition is false for one of the reasons.
func falseFor(conditionType string, reasons ...string) check {
	return ownConditions.where([]string{conditionType}, and(saysFalse, among(item.text("reason"), reasons...)), " is false for "+code(reasons...))
}

// invalidSpec holds for a true condition of the type, unless its message says that something is not found:
// creating that would resolve it.
func invalidSpec(conditionType string) check {
	return ownConditions.where([]string{conditionType}, and(saysTrue, not(matches(item.safeText("message"), "not found"))), " (unless an object is not found)")
}
