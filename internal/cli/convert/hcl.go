package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/hclfile"
)

// write returns the text of a composition, formatted as "tofu fmt" would.
func write(name string, inputs []Input, entries []entry) (string, diag.List) {
	var w writer
	w.printf("composition {\nname = %s\nkind = %s\nrevision = \"1\"\n\n", quoted(name), quoted(kindFor(name)))
	w.printf("# Declare what differs between instances, as in replicas = \"integer | default=2\",\n")
	w.printf("# and read it below as schema.spec.replicas.\nschema = {}\n")
	w.inputs(inputs)
	w.printf("}\n")
	var problems diag.List
	for _, e := range entries {
		w.printf("\nresource %q {\n", e.id)
		switch {
		case fitsHCL(e.object):
			w.printf("template = ")
			w.value(e.object, 1)
		case e.object.HasComputed():
			problems.Add(diag.Errorf(diag.InvalidText, "the metadata of the Secret %q has text that HCL would change: it is not in Unicode's composed form (NFC)",
				text(e.object, "metadata", "name")).Fix("Compose that text, or remove it, and convert again."))
		default:
			w.printf("# A template would change a value of this object, so it stays a manifest.\nmanifests = ")
			w.text(asciiJSON(e.object), 1)
		}
		w.printf("\n}\n")
		if w.Len() > hclfile.MaxSize { // Formatting is slow, and only adds to it.
			return "", append(problems, tooLarge())
		}
	}
	formatted := hclwrite.Format([]byte(w.String()))
	if len(formatted) > hclfile.MaxSize {
		problems.Add(tooLarge())
	}
	return string(formatted), problems
}

func tooLarge() diag.Diagnostic {
	return diag.Errorf(diag.LimitExceeded, "the composition would be larger than the limit of %d MiB for HCL", hclfile.MaxSize>>20).
		Fix("Convert only the objects that you will edit. Keep the rest, such as CRDs, as YAML and name them in an entry's files.")
}

// writer leaves indentation and alignment to the formatter, except inside heredocs.
type writer struct{ strings.Builder }

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(w, format, args...) }

func (w *writer) inputs(inputs []Input) {
	if len(inputs) == 0 {
		return
	}
	w.printf("\n# Each instance gives these in secrets_wo.\ninputs = {\n")
	for _, input := range inputs {
		form := ""
		if input.Base64 {
			form = ", in base64"
		}
		w.printf("%s = { sensitive = true } # %+q of the Secret %+q%s\n", input.Name, input.Key, input.Secret, form)
	}
	w.printf("}\n")
}

// value writes v, which starts on a line that is indented depth times.
func (w *writer) value(v *expr.Value, depth int) {
	switch {
	case v.IsComputed():
		w.WriteString(v.Expression.Term().String()) // It reads an input, which HCL spells as CEL does.
	case v.Is(expr.ObjectKind):
		w.object(v, depth)
	case v.Is(expr.ListKind):
		w.list(v, depth)
	default:
		w.literal(v, depth)
	}
}

func (w *writer) literal(v *expr.Value, depth int) {
	switch literal := v.Literal.(type) {
	case string:
		w.text(literal, depth)
	case float64:
		w.WriteString(strconv.FormatFloat(literal, 'f', -1, 64))
	default:
		fmt.Fprint(w, literal)
	}
}

func (w *writer) object(v *expr.Value, depth int) {
	keys := orderedKeys(v)
	if isShort(v) {
		w.sequence("{", "}", len(keys), func(i int) {
			w.printf("%s = ", objectKey(keys[i]))
			w.value(v.Fields[keys[i]], depth)
		})
		return
	}
	w.printf("{\n")
	for _, key := range keys {
		w.printf("%s = ", objectKey(key))
		w.value(v.Fields[key], depth+1)
		w.printf("\n")
	}
	w.printf("}")
}

func (w *writer) list(v *expr.Value, depth int) {
	if isShort(v) || len(v.Items) == 1 && v.Items[0].Is(expr.ObjectKind) {
		w.sequence("[", "]", len(v.Items), func(i int) { w.value(v.Items[i], depth) })
		return
	}
	w.printf("[\n")
	for _, item := range v.Items {
		w.value(item, depth+1)
		if strings.HasSuffix(w.String(), heredocMarker) {
			w.printf("\n") // The marker must be alone on its line.
		}
		w.printf(",\n")
	}
	w.printf("]")
}

// sequence writes items on one line.
func (w *writer) sequence(opening, closing string, count int, item func(int)) {
	w.WriteString(opening)
	for i := range count {
		if i > 0 {
			w.printf(", ")
		}
		item(i)
	}
	w.WriteString(closing)
}

// isShort reports whether an object or a list reads well on one line.
func isShort(v *expr.Value) bool {
	const lineWidth = 60
	return roomAfter(v, lineWidth) >= 0
}

// roomAfter returns about how much of a line is left after v. It is negative if v does not fit.
func roomAfter(v *expr.Value, room int) int {
	const punctuation = 4
	switch {
	case room < 0, v.IsComputed(), strings.Contains(text(v), "\n"):
		return -1
	case v.Is(expr.LiteralKind):
		return room - len(fmt.Sprint(v.Literal)) - punctuation
	}
	room -= punctuation
	for key, field := range v.Fields {
		room = roomAfter(field, room-len(key)-punctuation)
	}
	for _, item := range v.Items {
		room = roomAfter(item, room)
	}
	return room
}

// leadingKeys come first. kubectl sorts keys, which would put them anywhere.
var leadingKeys = []string{"apiVersion", "kind", "name", "namespace", "metadata"}

// orderedKeys returns the other keys in the order in which they were written.
func orderedKeys(object *expr.Value) []string {
	rank := func(key string) int {
		if index := slices.Index(leadingKeys, key); index >= 0 {
			return index
		}
		return len(leadingKeys)
	}
	return slices.SortedStableFunc(slices.Values(object.Keys()), func(a, b string) int {
		first, second := object.Fields[a].Place, object.Fields[b].Place
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(first.Line, second.Line), cmp.Compare(first.Column, second.Column))
	})
}
