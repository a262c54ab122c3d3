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
	// metadata and presentation hold the parts of an RGD for which a composition has no argument.
	metadata, presentation *expr.Value
	// incomplete means that a starting point is unknown or could not be read.
	// A missing argument is then no error, as the starting point may have it.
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
		own = editField(own, key, (*expr.Value).WithoutNulls)
	}
	var base layer
	switch given := a.givenKeys(startingPoints...); len(given) {
	case 0:
	case 1:
		base = d.start(a.get(given[0]), extensions)
	default:
		if known := a.knownKeys(given...); len(known) > 1 {
			d.report(a.errorf("has more than one starting point: %s", diag.Quoted(known)).At(a.get(known[1]).place).
				Fix("Keep one, and nest the other as an entry of resources."))
		}
		d.skipped++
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

// sourceFile reads source_file, which holds whatever the CLI's -f takes.
func (d *decoder) sourceFile(a argument, extensions int) layer {
	path := a.path()
	if path == "" || d.budget.IsSpent() {
		return layer{incomplete: true}
	}
	file, err := d.files.Read(a.place.Folder, path)
	if a.reportFileError(err) {
		return layer{incomplete: true}
	}
	arguments, problems := compositionArguments(file.Data, placeOfFile(file.Path, a.place))
	d.report(problems...)
	if arguments == nil || !d.charge(a.place, arguments) {
		return layer{incomplete: true}
	}
	return d.expand(d.argument("the composition", arguments), extensions+1)
}
