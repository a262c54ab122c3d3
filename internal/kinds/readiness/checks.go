package readiness

import (
	"fmt"
	"slices"
	"strings"
)

// check is one test in the rule for a custom kind. The zero check is no test.
type check struct {
	holds term[bool]
	// doc states the test in Markdown, for the guide.
	doc string
	// seen says what the object shows, whether or not the test holds.
	seen func(scope) string
	// compound means that doc needs parentheses as a part of another.
	compound bool
}

func (c check) isSet() bool { return c.seen != nil }

// described returns the check with other words for the guide.
func (c check) described(doc string) check {
	c.doc, c.compound = doc, false
	return c
}

func allOf(checks ...check) check { return join(checks, and, ", and ") }

func anyOf(checks ...check) check { return join(checks, or, "; or ") }

func join(checks []check, operator func(a, b term[bool]) term[bool], word string) check {
	holds, docs := checks[0].holds, make([]string, len(checks))
	for i, c := range checks {
		if i > 0 {
			holds = operator(holds, c.holds)
		}
		docs[i] = c.doc
		if c.compound {
			docs[i] = "(" + c.doc + ")"
		}
	}
	// The first part that has the result of the whole is the one that decided it.
	seen := func(in scope) string {
		result := holds.eval(in)
		return checks[slices.IndexFunc(checks, func(c check) bool { return c.holds.eval(in) == result })].seen(in)
	}
	return check{holds, strings.Join(docs, word), seen, true}
}

func negated(c check, doc string) check { return check{holds: not(c.holds), doc: doc, seen: c.seen} }

// onField returns a check whose result is explained by the value at path.
func onField(path string, holds term[bool], doc string) check {
	seen := func(in scope) string {
		value := object.get(in, path)
		if value == nil || value == "" {
			return path + " is not set"
		}
		headline := fmt.Sprintf("%s is %v", path, value)
		if _, isList := value.([]any); isList {
			headline = fmt.Sprintf("%s has %d items", path, len(object.items(in, path)))
		}
		if !strings.HasPrefix(path, "status.") {
			return headline
		}
		return explain(headline, "", object.text("status.message").eval(in))
	}
	return check{holds: holds, doc: code(strings.TrimPrefix(path, "status.")) + " " + doc, seen: seen}
}

func fieldIs(path string, values ...string) check {
	return onField(path, among(object.text(path), values...), "is "+code(values...))
}

func fieldIsNot(path string, values ...string) check {
	return onField(path, not(among(object.text(path), append([]string{""}, values...)...)), "is other than "+code(values...))
}

func phase(values ...string) check { return fieldIs("status.phase", values...) }

func flagIs(path string, value bool) check {
	return onField(path, equal(field(object, path, constant(!value)), constant(value)), fmt.Sprintf("is %t", value))
}

func fieldSet(path string) check { return onField(path, not(among(object.word(path), "")), "is set") }

func fieldPresent(path string) check { return onField(path, object.has(path), "is set") }

func listFilled(path string) check {
	return onField(path, object.hasItem(path, constant(true)), "is not empty")
}

func atLeast(path string, least term[int64], doc string) check {
	c := onField(path, not(less(object.count(path), least)), "reaches "+doc)
	c.seen = func(in scope) string {
		return fmt.Sprintf("%s is %d of %d", path, object.count(path).eval(in), least.eval(in))
	}
	return c
}

// code gives alternatives in Markdown.
func code(words ...string) string {
	last := "`" + words[len(words)-1] + "`"
	if len(words) == 1 {
		return last
	}
	return "`" + strings.Join(words[:len(words)-1], "`, `") + "` or " + last
}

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
	seen := func(in scope) string {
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
	return check{holds: l.has(passes), doc: code(types...) + doc, seen: seen}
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

// invalidSpec holds for a condition that calls the spec invalid, unless another object's creation can cure that.
func invalidSpec(conditionType string) check {
	return ownConditions.where([]string{conditionType}, and(saysTrue, not(matches(item.word("message"), "not found"))), " (unless an object is not found)")
}

// hasReported is for a kind whose status may hold nothing else once all is well.
var hasReported = fieldPresent("status.observedGeneration")
