package readiness

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// project holds the rules for the kinds of one operator.
type project struct {
	name string
	// groups lists API groups, with spaces between them. *.example.com is every group below that one.
	groups string
	rules  []kindRule
}

// kindRule says when the objects of some custom kinds are ready. Its checks are tried in the order of its fields.
type kindRule struct {
	// kinds lists kinds, with spaces between them. Without any, the rule is for the project's other kinds.
	kinds string
	// idle means that the object is paused or suspended, or waits until something uses it. It counts as ready.
	idle check
	// fails is only for failures that last until the object is changed.
	fails check
	// unless keeps the object progressing, even if ready holds.
	unless check
	// ready ends the wait. Without it the general rule decides, for which no status is needed.
	ready check
}

func (k kindRule) definition() definition {
	var rules []rule
	add := func(c check, state State) {
		if c.isSet() {
			rules = append(rules, rule{c.holds, state, c.describe})
		}
	}
	add(k.idle, Ready)
	rules = append(rules, waitWhile(statusIsOld, notObserved))
	fails := k.fails
	if !k.ready.isSet() && !fails.isSet() {
		fails = isTrue("Stalled")
	}
	add(fails, Pending)
	add(k.unless, Pending)
	if k.ready.isSet() {
		add(negated(k.ready, ""), Pending)
	} else {
		rules = append(rules, generalRules...)
	}
	return definition{rules, func(in scope, pending Result) Result {
		if fails.isSet() && !statusIsOld.eval(in) && fails.holds.eval(in) {
			return Result{Failed, fails.describe(in)}
		}
		return pending
	}}
}

// rulesByKind indexes the projects' rules. The kind "" stands for all other kinds of a group.
var rulesByKind = sync.OnceValue(func() map[schema.GroupKind]definition {
	index := map[schema.GroupKind]definition{}
	for _, p := range projects() {
		for _, k := range p.rules {
			def := k.definition()
			for group := range strings.FieldsSeq(p.groups) {
				for kind := range strings.SplitSeq(k.kinds, " ") {
					index[schema.GroupKind{Group: group, Kind: kind}] = def
				}
			}
		}
	}
	return index
})

func projects() []project {
	return slices.Concat(cloudProjects(), dataProjects(), deliveryProjects(), networkProjects(), platformProjects())
}

// ruleFor finds the rule of a kind in its own group, or else in the nearest pattern that covers the group.
func ruleFor(gk schema.GroupKind) (definition, bool) {
	for group, rest := gk.Group, gk.Group; rest != ""; group = "*." + rest {
		for _, kind := range []string{gk.Kind, ""} {
			if def, ok := rulesByKind()[schema.GroupKind{Group: group, Kind: kind}]; ok {
				return def, true
			}
		}
		_, rest, _ = strings.Cut(rest, ".")
	}
	return definition{}, false
}
