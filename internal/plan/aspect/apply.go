package aspect

import (
	"cmp"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Subject is a resource that aspects may edit.
type Subject struct {
	ID, Slot string
	Object   *expr.Value
	// Matched lists, by their index, the aspects that selected the subject, and
	// Possible those that may turn out to, once an unknown value is known.
	Matched, Possible []int

	// kind is that of Object, which no aspect changes.
	kind objectKind
	// copies marks the objects within Object that Apply has made, and so may change in place.
	copies map[*expr.Value]bool
}

// Apply returns the subjects, in the same order, after each aspect in turn. An
// edit that fails leaves its object as it was. Errors with the code
// diag.AspectMatch are those that a further subject could have prevented.
func Apply(aspects []Aspect, subjects []Subject) ([]Subject, diag.List) {
	edited := slices.Clone(subjects)
	for i, subject := range edited {
		edited[i].kind, edited[i].copies = kindOf(subject.Object), map[*expr.Value]bool{}
	}
	var problems diag.List
	for index, a := range aspects {
		problems.Add(a.apply(index, edited)...)
	}
	return edited, problems.Distinct()
}

// apply edits the subjects in place.
func (a Aspect) apply(index int, subjects []Subject) diag.List {
	edits, problems := a.edits()
	var matched, possible []string
	for i, subject := range subjects {
		switch verdict, reason := a.Where.judge(subject); verdict {
		case yes:
			object, found := editAll(edits, subject)
			subjects[i].Object, matched = object, append(matched, subject.ID)
			subjects[i].Matched = append(subjects[i].Matched, index)
			problems.Add(found...)
		case unknown:
			subject.copies = nil // the object as it is now is needed too
			object, _ := editAll(edits, subject)
			subjects[i].Object, possible = commonPart(subject.Object, object), append(possible, subject.ID)
			subjects[i].Possible = append(subjects[i].Possible, index)
		case undecided:
			problems.Add(diag.Warningf(diag.AspectUndecided, "the aspect leaves this resource alone: its %s, which may or may not be what the aspect selects", reason).
				On(subject.ID, "").At(a.Place).Fix("Select by id or slot, or add a test that rules this resource out."))
		case no:
		}
	}
	problems.Add(a.checkCount(matched, len(possible), subjects)...)
	for _, e := range edits {
		if e.mustMatch && !e.matched && len(matched) > 0 && len(possible) == 0 {
			problems.Add(diag.Errorf(diag.AspectMatch, "the path %s matches nothing in %s", e.Path, abbreviated(matched)).At(e.place).
				Fix("Check the path. Keys are created, but list items are not, and podSpec and podMetadata need a workload."))
		}
	}
	return problems
}

func (a Aspect) checkCount(matched []string, possible int, subjects []Subject) diag.List {
	switch {
	case a.Expect == ExactlyOne && len(matched) > 1:
		return diag.List{diag.Errorf(diag.AspectMatch, "the aspect expects exactly one resource, and matches %d: %s", len(matched), abbreviated(matched)).
			At(a.Place).Fix("Narrow where, by id or slot, or change expect.")}
	case a.Expect != ZeroOrMore && len(matched)+possible == 0:
		problem := diag.Errorf(diag.AspectMatch, "the aspect matches no resource").At(a.Place)
		if nearest, ok := a.Where.nearest(subjects); ok {
			return diag.List{problem.Fix("Did you mean %q?", nearest)}
		}
		return diag.List{problem.Fix("Check where, or set expect = %q.", ZeroOrMore)}
	default:
		return nil
	}
}

// abbreviated lists the first few ids.
func abbreviated(ids []string) string {
	const most = 8
	if len(ids) > most {
		return diag.Quoted(ids[:most]) + " and others"
	}
	return diag.Quoted(ids)
}

// edit is one operation of an aspect. It records whether its path has matched in any subject.
type edit struct {
	Override
	place diag.Place
	// mustMatch means that it is an error if the path leads to no field in any subject.
	mustMatch, matched bool
}

// edits returns the operations of a that are well-formed.
func (a Aspect) edits() ([]*edit, diag.List) {
	var all []*edit
	if a.Labels != nil {
		all = append(all, &edit{Override: Override{expr.Keys("metadata", "labels"), *a.Labels}})
	}
	if a.Annotations != nil {
		all = append(all, &edit{Override: Override{expr.Keys("metadata", "annotations"), *a.Annotations}})
	}
	for _, override := range sortedOverrides(a.Overrides) {
		all = append(all, &edit{Override: override, mustMatch: true})
	}
	var problems diag.List
	return slices.DeleteFunc(all, func(e *edit) bool {
		e.place = e.Operand.Where().Or(a.Place)
		err := cmp.Or(checkPath(e.Path), e.check())
		if err != nil {
			problems.Add(diag.Errorf(diag.AspectOperation, "%s", err.message).On("", e.Path.String()).At(e.place).Fix("%s", err.remedy))
		}
		return err != nil
	}), problems
}

func checkPath(path expr.Path) *refusal {
	switch {
	case len(path) == 0 || path[0].Kind != expr.KeyStep:
		return &refusal{message: "a path must start with a key", remedy: "Start it with spec, metadata, podSpec or another field."}
	case path[0].Key == "apiVersion" || path[0].Key == "kind":
		return &refusal{message: "an aspect cannot change what kind of object a resource is", remedy: "Give the entry another template."}
	default:
		return nil
	}
}

// comparePaths puts a field before those inside it, and [*] before a step that
// picks items, so that the more specific edit is applied last.
func comparePaths(a, b expr.Path) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a.String(), b.String()))
}

func sortedOverrides(overrides []Override) []Override {
	return slices.SortedStableFunc(slices.Values(overrides), func(a, b Override) int { return comparePaths(a.Path, b.Path) })
}

// editAll returns the subject's object after the edits of one aspect.
func editAll(edits []*edit, subject Subject) (*expr.Value, diag.List) {
	var walks []*walk
	for _, e := range edits {
		if path, ok := subject.kind.resolve(e.Path); ok {
			w := &walk{edit: e, id: subject.ID, path: path, schema: subject.kind.schema}
			// A path of keys leads to one field, so its edit cannot fail halfway.
			if hasOnlyKeys(path) {
				w.copies = subject.copies
			}
			walks = append(walks, w)
		} else if !subject.kind.known {
			e.matched = true
		}
	}
	slices.SortStableFunc(walks, func(a, b *walk) int { return comparePaths(a.path, b.path) })
	object := subject.Object
	var problems diag.List
	for _, w := range walks {
		if changed := w.below(object, nil); !w.problems.HasErrors() {
			object = changed
		}
		problems.Add(w.problems...)
	}
	return object, problems
}

// commonPart returns what a and b have in common, with an unknown value wherever they differ.
func commonPart(a, b *expr.Value) *expr.Value {
	switch {
	case a == b, a.Equal(b):
		return a
	case a.Is(expr.ObjectKind) && b.Is(expr.ObjectKind):
		fields := map[string]*expr.Value{}
		for _, key := range slices.Concat(a.Keys(), b.Keys()) {
			if fields[key] == nil {
				fields[key] = commonPart(a.Fields[key], b.Fields[key])
			}
		}
		return expr.Object(fields).At(a.Place)
	default:
		return expr.UnknownValue().At(a.Where().Or(b.Where()))
	}
}
