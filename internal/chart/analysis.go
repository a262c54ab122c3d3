package chart

import (
	"maps"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// analysis says how the late fields of a chart depend on its generated values.
type analysis struct {
	// generated has the texts, with each set of stand-ins, of the fields that depend on any.
	generated map[string][2]string
	anchors   siteAnchors
	// shapes is what pins.Shapes will hold.
	shapes map[string]string
}

// analyze renders the chart with the real inputs, and with stand-ins for the generated values.
func (l *lateFields) analyze(inputs map[string]string) (analysis, diag.List) {
	if len(l.standIns[0].made) == 0 {
		return analysis{}, nil
	}
	generated, made := map[string][2]string{}, l.standIns
	for key, field := range l.fields {
		generated[key] = field.texts
	}
	if len(inputs) > 0 {
		// The plan's two renders differ in the inputs too, so they do not tell.
		for _, set := range []standIns{firstSet, secondSet} {
			texts, calls, problems := l.renderWith(inputs, set.generate)
			if problems.HasErrors() {
				return analysis{}, problems
			}
			made[set] = calls
			for key, pair := range generated {
				pair[set] = texts[key]
				generated[key] = pair
			}
		}
	}
	maps.DeleteFunc(generated, func(_ string, pair [2]string) bool { return pair[0] == pair[1] })
	found := analysis{generated: generated, anchors: findAnchors(generated, made[0], made[1]), shapes: map[string]string{}}

	texts, _, problems := l.renderWith(inputs, func(c call) ([]string, error) {
		c.Site = c.Function + c.argumentsDigest() // The stand-in is then the same wherever the call is.
		return firstSet.generate(c)
	})
	// A chart may refuse equal stand-ins. Its fields then have no shapes, and follow their pins alone.
	if !problems.HasErrors() {
		for key := range generated {
			found.shapes[key] = shortDigest(texts[key])
		}
	}
	return found, nil
}
