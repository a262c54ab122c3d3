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
	// describe says what the object reports, whether or not the test holds.
	describe func(scope) string
	// compound means that doc needs parentheses as a part of another.
	compound bool
}

func (c check) isSet() bool { return c.describe != nil }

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
	describe := func(in scope) string {
		result := holds.eval(in)
		return checks[slices.IndexFunc(checks, func(c check) bool { return c.holds.eval(in) == result })].describe(in)
	}
	return check{holds, strings.Join(docs, word), describe, true}
}

func negated(c check, doc string) check {
	return check{holds: not(c.holds), doc: doc, describe: c.describe}
}

// onField returns a check whose result is explained by the value at path.
func onField(path string, holds term[bool], doc string) check {
	describe := func(in scope) string {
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
	return check{holds: holds, doc: code(strings.TrimPrefix(path, "status.")) + " " + doc, describe: describe}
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

func fieldSet(path string) check {
	return onField(path, not(among(object.safeText(path), "")), "is set")
}

func fieldPresent(path string) check { return onField(path, object.has(path), "is set") }

func listFilled(path string) check {
	return onField(path, object.hasItem(path, constant(true)), "is not empty")
}

func atLeast(path string, least term[int64], doc string) check {
	c := onField(path, not(less(object.count(path), least)), "reaches "+doc)
	c.describe = func(in scope) string {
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

// hasReported holds once the controller has written a status. It is for kinds that report nothing else when they
// are healthy.
var hasReported = fieldPresent("status.observedGeneration")
