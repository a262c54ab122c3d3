package compile_test

import (
	"fmt"
	"maps"
	"slices"

	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

type object = map[string]any

// generated is a composition and an instance that both targets take, as arguments.
type generated struct{ composition, instance object }

// texts are those that some layer might take for something else.
var texts = rapid.SampledFrom([]string{"", "a", "yes", "010", "1e3", "null", "two\nlines\n", `"'\`, "<&>", "é\u2028😀", "$", "{}", " # "})

// generator draws a composition node by node. Each node reads only those before it.
type generator struct {
	*rapid.T
	// plain keeps to what an RGD can say, and live allows what only a cluster can give.
	plain, live bool
	// readable are expressions that give text, and always the ids of nodes that are sure to be active.
	readable, always []string
}

func (g *generator) chance() bool { return rapid.Bool().Draw(g.T, "chance") }

func (g *generator) oneOf(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(g.T, "choice")
}

func (g *generator) text() string {
	switch rapid.IntRange(0, 3).Draw(g.T, "form") {
	case 0:
		return texts.Draw(g.T, "text")
	case 1:
		return texts.Draw(g.T, "before") + "-${" + g.oneOf(g.readable...) + "}"
	case 2:
		return "${schema.spec.flag ? " + g.oneOf(g.readable...) + " : " + g.oneOf(g.readable...) + "}"
	default:
		return "${" + g.oneOf(g.readable...) + "}"
	}
}

func configMap(name string, data object) object {
	return object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": name}, "data": data}
}

// entry draws an entry, and makes it readable. It is sure to be active if it reads no other.
func (g *generator) entry(id string) object {
	entry, data := object{}, object{"k": g.text(), "j": g.text()}
	if !g.plain && len(g.always) > 0 && g.chance() {
		entry["after"] = []any{g.oneOf(g.always...)}
	}
	if g.chance() {
		entry["include_when"] = []any{g.oneOf("${schema.spec.flag}", "${schema.spec.count > 1}", "${has(schema.spec.note)}")}
	}
	switch form := g.oneOf("template", "template", "collection", "nested", "fixed"); {
	case form == "collection":
		entry["for_each"], entry["template"] = []any{object{"member": "${schema.spec.names}"}}, configMap(id+"-${member}", data)
		g.readable = append(g.readable, "string(size("+id+"))")
	case form == "nested" && !g.plain:
		entry["spec"], entry["composition"] = object{"text": data["k"], "note": "${schema.spec.note}"}, object{
			"name": "part", "kind": "Part", "schema": object{"text": "string", "note": g.oneOf("string", "string | default=inner")},
			"resources": object{"out": object{"template": configMap("${schema.metadata.name}", object{"k": "${schema.spec.text}", "j": "${schema.spec.?note.orValue('-')}"})}},
			"status":    object{"j": "${out.data.j}"},
		}
		g.readable = append(g.readable, id+".status.j")
	case form == "fixed":
		entry = object{"template": configMap(id, object{"k": texts.Draw(g.T, "text")})}
		g.readable, g.always = append(g.readable, id+".data.k"), append(g.always, id)
	default:
		entry["template"] = configMap(id+"-${schema.metadata.name}", data)
		g.readable = append(g.readable, id+".data.k", id+".metadata.name")
		if g.live {
			g.readable = append(g.readable, id+".metadata.uid")
		}
	}
	return entry
}

func (g generator) draw() generated {
	g.readable = []string{"schema.spec.text", "string(schema.spec.count)", "schema.spec.?note.orValue('none')", "schema.metadata.namespace"}
	resources := object{}
	composition := object{"name": "app", "kind": "App", "revision": "1", "resources": resources, "schema": object{
		"text": "string | default=x", "count": "integer | default=2", "flag": "boolean | default=true", "note": "string", "names": `[]string | default=["a"]`,
	}}
	instance := object{"name": g.oneOf("shop", "blog"), "namespace": g.oneOf("default", "team"), "spec": g.spec()}
	if !g.plain {
		composition["inputs"] = object{"plain": object{"value": texts.Draw(g.T, "input") + g.oneOf("", "${X}")}, "image": object{"artifact": object{"outputs": []any{"ref"}}}}
		composition["aspects"] = []any{object{"expect": "zero-or-more", "where": object{"id": "n1"}, "annotations": object{"merge": object{"by": g.text()}}}}
		instance["artifacts"] = object{"image": object{"ref": texts.Draw(g.T, "ref")}}
		g.readable = append(g.readable, "inputs.plain", "inputs.image.ref")
	}
	for i := range rapid.IntRange(1, 5).Draw(g.T, "entries") {
		id := fmt.Sprint("n", i)
		resources[id] = g.entry(id)
	}
	composition["status"] = object{"one": g.text(), "deep": object{"two": g.text()}}
	if g.live && !g.plain {
		composition["inputs"].(object)["password"] = object{"sensitive": true}
		instance["secret_versions"] = object{"password": "1"}
		resources["secret"] = object{"template": object{
			"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": "s"}, "stringData": object{"p": "${inputs.password}", "k": g.text()},
		}}
	}
	g.Log(generated{composition, instance})
	return generated{composition, instance}
}

func (g *generator) spec() object {
	spec := object{
		"text": texts.Draw(g.T, "text"), "note": texts.Draw(g.T, "note"), "flag": g.chance(),
		"count": rapid.SampledFrom([]int64{0, 3, 1<<53 + 1}).Draw(g.T, "count"),
		"names": []any{"p", "q"}[:rapid.IntRange(0, 2).Draw(g.T, "names")],
	}
	for _, key := range slices.Sorted(maps.Keys(spec)) {
		if g.chance() {
			delete(spec, key)
		}
	}
	return spec
}

// String is what a failing property prints.
func (g generated) String() string { return fmt.Sprint(g.composition, g.instance) }

func (g generated) arguments() *expr.Value { return expr.FromJSON(g.composition) }

func instanceOf(t sketch.T, arguments any) plan.Instance {
	t.Helper()
	instance, problems := source.Instance(expr.FromJSON(arguments))
	return *sketch.Must(t, &instance, problems)
}
