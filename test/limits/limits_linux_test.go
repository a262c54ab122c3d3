// Package limits gives the real program input that is past each stated limit,
// under a cap on its memory and its CPU time. Only Linux enforces the first.
package limits

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// The kernel ends a process that passes either. CPU time does not depend on the machine's load.
const (
	memoryCapKiB  = 1 << 20
	cpuCapSeconds = 30
)

// each joins n copies of a format, in which %[1]d is the copy's number.
func each(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func composition(resources string) string {
	return "{name: app, kind: App, revision: '1', resources: {" + resources + "}}"
}

// widget is a template of a kind that has no schema, so that its spec may be anything.
func widget(name, spec string) string {
	return fmt.Sprintf("resource_scope: Namespaced, template: {apiVersion: example.com/v1, kind: Widget, metadata: {name: '%s'}, spec: %s}", name, spec)
}

func computing(expression string) string {
	return composition("one: {" + widget("one", `{value: "${`+expression+`}"}`) + "}")
}

func collection(size int, spec string) string {
	return composition(fmt.Sprintf("many: {for_each: [{i: '${lists.range(%d)}'}], %s}", size, widget("item-${string(i)}", spec)))
}

// aliases has width to the power of depth values.
func aliases(width, depth int) string {
	text := "&a0 [" + strings.Repeat("x,", width) + "]"
	for i := 1; i < depth; i++ {
		text = fmt.Sprintf("&a%d [%s, %s]", i, text, strings.Repeat(fmt.Sprintf("*a%d,", i-1), width-1))
	}
	return text
}

// nest wraps a composition in others, depth times. around has the inner one for %[1]s, and the level for %[2]d.
func nest(depth int, innermost, around string) string {
	for level := range depth {
		innermost = fmt.Sprintf(around, innermost, level)
	}
	return innermost
}

func withText(resources string) string {
	return strings.Replace(composition(resources), "resources:", "schema: {text: 'string | default=x'}, resources:", 1)
}

const kilobytes = "random.seededString(20000, 'seed')"

var excesses = []struct {
	name string
	file func() string
	says string
}{
	{"too much source", func() string { return strings.Repeat("#", 64<<20+1) }, "64 MiB"},
	{"too much HCL", func() string { return "composition {}\n" + strings.Repeat("#", 4<<20) }, "4 MiB"},
	{"too many values", func() string { return "[" + strings.Repeat("1,", 2<<20) + "]" }, "limit of 1000000"},
	{"too many values in a block", func() string { return strings.Repeat("- - -\n", 1<<20) }, "limit of 1000000"},
	{"too many JSON documents", func() string { return `{"a": 1}` + strings.Repeat(" 1", 8<<20) }, "limit of 1000000"},
	{"too many lines", func() string { return strings.Repeat("\n", 16<<20) }, "limit is 2000000"},
	{"an alias bomb", func() string { return aliases(9, 12) }, "16 MiB"},
	{"aliases of a text that has aliases", func() string {
		text := "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: " + aliases(10, 5) + "}"
		return composition("first: &entry {manifests: '" + text + "'}," + each(5000, "copy%d: *entry,"))
	}, "128 MiB"},
	{"deep YAML", func() string { return strings.Repeat("[", 900_000) }, "limit of 100"},
	{"deep JSON", func() string { return strings.Repeat(`{"a":`, 400_000) }, "limit of 100"},
	{"deep HCL", func() string { return "locals {\na = " + strings.Repeat("[", 200_000) }, "100 deep"},
	{"a deep expression", func() string { return computing(strings.Repeat("(", 20_000) + "1" + strings.Repeat(")", 20_000)) }, "too large"},
	{"a runaway loop", func() string {
		return computing("lists.range(9999).map(a, lists.range(9999).map(b, lists.range(9999).size())).size()")
	}, "cost limit"},
	{"a runaway text", func() string { return computing(kilobytes + strings.Repeat(".replace('a', "+kilobytes+")", 4)) }, "cost limit"},
	{"a huge collection", func() string { return collection(10_001, "{}") }, "limit is 10000"},
	{"a huge product", func() string {
		return composition("many: {for_each: [{i: '${lists.range(10000)}'}, {j: '${lists.range(10000)}'}], " + widget("${string(i)}-${string(j)}", "{}") + "}")
	}, "limit is 10000"},
	{"a collection of large texts", func() string { return collection(10_000, "{text: "+strings.Repeat("x", 1<<20)+"}") }, "128 MiB"},
	{"a collection of many values", func() string { return collection(10_000, "{list: '${lists.range(10000 + i)}'}") }, "128 MiB"},
	{"a collection of costly items", func() string { return collection(10_000, "{size: '${lists.range(900000 + i).size()}'}") }, "expressions together"},
	{"many large nodes", func() string {
		return composition(each(200, "node%[1]d: {"+widget("w%[1]d", "{list: '${lists.range(500000)}'}")+"},"))
	}, "128 MiB"},
	{"too many nodes", func() string { return composition(each(10_001, "node%d: {hook: {command: [x]}},")) }, "limit is 10000"},
	{"compositions nested too deep", func() string { return nest(17, computing("1"), composition("inner: {composition: %[1]s}")) }, "limit of 16"},
	{"nested compositions that multiply nodes", func() string {
		around := composition("a: {composition: &c%[2]d %[1]s}," + each(25, "n%d: {composition: *c%%[2]d},"))
		return nest(2, composition(each(16, "h%d: {hook: {command: [x]}},")), around)
	}, "limit is 10000"},
	{"nested compositions that multiply a spec", func() string {
		innermost := withText("one: {" + widget("one", "{text: '${schema.spec.text}'}") + "}")
		return nest(15, innermost, withText("a: {spec: {text: '"+strings.Repeat("${schema.spec.text}", 200)+"'}, composition: %[1]s}"))
	}, "128 MiB"},
}

func TestInputPastALimitIsRefusedUnderACap(t *testing.T) {
	for _, excess := range excesses {
		t.Run(excess.name, func(t *testing.T) {
			plan(t, excess.file()).MustFail("LIMIT_EXCEEDED", excess.says)
		})
	}
}

func TestACollectionAtTheLimitIsAcceptedUnderTheCap(t *testing.T) {
	plan(t, collection(10_000, "{index: '${i}'}")).MustSucceed().MustSay("item-9999")
}

// plan takes a composition as far as it goes without a cluster.
func plan(t *testing.T, file string) tfcli.Result {
	t.Helper()
	w := tfcli.New(t, tfcli.Tofu)
	w.Setenv("GOGC", "100")
	w.Write("app", file)
	return w.Shell(fmt.Sprintf("ulimit -d %d && ulimit -t %d && typekro render -f app --name shop -n default -o json", memoryCapKiB, cpuCapSeconds))
}
