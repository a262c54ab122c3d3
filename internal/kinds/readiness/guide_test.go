package readiness

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the generated part of the readiness guide")

func TestTheGuideShowsTheRules(t *testing.T) {
	const name, marker = "../../../docs/guides/readiness.md", "<!-- The rest of this page is generated from the rules by make generate. -->\n"
	page, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(page), marker)
	want := introduction + marker + generalTable() + projectTables()
	if *update {
		if err := os.WriteFile(name, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("the guide is stale: run make generate")
	}
}

func generalTable() string {
	return "\n### The general rule\n\nThe first row that fits decides. An object that fits none is ready.\n\n| The object has | Verdict |\n|---|---|\n" +
		"| `Stalled` | failed |\n" +
		"| " + code(badConditions...) + "; or `Synced` is not true | progressing |\n" +
		"| `Ready` | ready |\n| `Ready` is not true | progressing |\n" +
		"| " + code(goodConditions...) + " is not true; or `Progressing`, with none of those | progressing |\n" +
		"| " + code(nestedConditions...) + " is not true in `parents`, `ancestors`, `listeners` or `conditionedStatus` | progressing |\n" +
		"| `phase`, `state` or `status` is " + code(unreadyPhases...) + ", in any case | progressing |\n" +
		"| `ready` is false | progressing |\n"
}

func projectTables() string {
	all := projects()
	slices.SortStableFunc(all, func(a, b project) int { return cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name)) })
	var out strings.Builder
	for i, p := range all {
		if i == 0 || p.name != all[i-1].name {
			fmt.Fprintf(&out, "\n### %s\n\n| Group | Kinds | Ready when | But waits while | Fails when | Not waited for when |\n|---|---|---|---|---|---|\n", p.name)
		}
		groups := "`" + strings.ReplaceAll(p.groups, " ", "`, `") + "`"
		for _, k := range p.rules {
			kinds := cmp.Or(strings.ReplaceAll(k.kinds, " ", ", "), "All, unless listed")
			fmt.Fprintf(&out, "| %s | %s | %s | %s | %s | %s |\n", groups, kinds, cmp.Or(k.ready.doc, "The general rule"), k.unless.doc, k.fails.doc, k.idle.doc)
			groups = ""
		}
	}
	return out.String()
}
