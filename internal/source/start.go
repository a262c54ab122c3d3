package source

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// startingPoints are the arguments that give a whole composition to start from.
var startingPoints = []string{"source_file", "source_yaml", "source_hcl", "extends"}

// layer is a tree of arguments that has no starting point, and whose
// expressions are parsed.
type layer struct {
	arguments *expr.Value
	// metadata and presentation are the parts of an RGD that have no argument.
	metadata, presentation *expr.Value
	// incomplete means that a starting point is unknown or could not be read,
	// so that whatever seems to be missing may be there.
	incomplete bool
}

// expand merges a composition's own arguments over its starting point.
// extensions is how many compositions extend this one.
func (d *decoder) expand(a argument, extensions int) layer {
	if !a.isObject() {
		return layer{incomplete: true}
	}
	own := a.value.At(a.place)
	for _, key := range slices.Concat(compositionExtras, startingPoints) {
		own = own.With(key, nil)
	}
	for _, key := range []string{"schema", "types", "status"} {
		own = change(own, key, (*expr.Value).WithoutNulls)
	}
	var base layer
	switch given := a.among(startingPoints...); len(given) {
	case 0:
	case 1:
		base = d.start(a.get(given[0]), extensions)
	default:
		if known := a.surely(given...); len(known) > 1 {
			d.report(a.errorf("has more than one starting point: %s", diag.Quoted(known)).At(a.get(known[1]).place).
				Fix("Keep one, and nest the other as an entry of resources."))
		}
		d.gaps++
		base.incomplete = true
	}
	base.arguments = mergeArguments(base.arguments, d.scanArguments(own))
	return base
}

// start reads a starting point.
func (d *decoder) start(a argument, extensions int) layer {
	switch {
	case a.name == "source_yaml":
		return d.graphDefinition(a)
	case extensions == plan.MaxNesting:
		d.report(nestedTooDeeply(a))
		return layer{incomplete: true}
	case a.name == "source_file":
		return d.sourceFile(a, extensions)
	case a.name == "source_hcl":
		return d.hclFile(a, extensions)
	default:
		return d.expand(a, extensions+1)
	}
}

// scanArguments parses the expressions in those arguments that may hold any.
func (d *decoder) scanArguments(arguments *expr.Value) *expr.Value {
	return edit(d.scan).inArguments(arguments)
}

// inArguments edits the arguments that may hold expressions. A part with the
// wrong shape is passed on as it is, for the decoder to report.
func (e edit) inArguments(arguments *expr.Value) *expr.Value {
	arguments = change(arguments, "status", e)
	arguments = change(arguments, "resources", eachField(e.inEntry))
	return change(arguments, "aspects", eachItem(e.inAspect))
}

func (e edit) inEntry(entry *expr.Value) *expr.Value {
	for _, key := range []string{"template", "external_ref", "spec", "include_when", "ready_when", "failed_when", "for_each"} {
		entry = change(entry, key, e)
	}
	return change(entry, "chart", e.inChart)
}

func (e edit) inAspect(aspect *expr.Value) *expr.Value {
	for _, key := range []string{"labels", "annotations", "override"} {
		aspect = change(aspect, key, e)
	}
	return change(aspect, "options", e.inEntry)
}

// edit gives the value that takes another's place.
type edit func(*expr.Value) *expr.Value

// change edits one field of v, if v has it.
func change(v *expr.Value, key string, e edit) *expr.Value {
	if v.Get(key) == nil {
		return v
	}
	return v.With(key, e(v.Get(key)))
}

func eachField(e edit) edit {
	return func(v *expr.Value) *expr.Value {
		if !v.Is(expr.ObjectKind) {
			return v
		}
		fields := make(map[string]*expr.Value, len(v.Fields))
		for _, key := range v.Keys() {
			fields[key] = e(v.Fields[key])
		}
		return expr.Object(fields).At(v.Place)
	}
}

func eachItem(e edit) edit {
	return func(v *expr.Value) *expr.Value {
		if !v.Is(expr.ListKind) {
			return v
		}
		items := make([]*expr.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = e(item)
		}
		return expr.List(items...).At(v.Place)
	}
}
