package readiness

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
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
	rows := map[string][][]string{}
	for _, p := range projects() {
		groups := "`" + strings.ReplaceAll(p.groups, " ", "`, `") + "`"
		for _, k := range p.rules {
			kinds := cmp.Or(strings.ReplaceAll(k.kinds, " ", ", "), "All, unless listed")
			rows[p.name] = append(rows[p.name], []string{groups, kinds, cmp.Or(k.ready.doc, "The general rule"), k.unless.doc, k.fails.doc, k.idle.doc})
			groups = ""
		}
	}
	header := []string{"Group", "Kinds", "Ready when", "But waits while", "Fails when", "Not waited for when"}
	var out strings.Builder
	for _, name := range slices.SortedFunc(maps.Keys(rows), func(a, b string) int { return cmp.Compare(strings.ToLower(a), strings.ToLower(b)) }) {
		fmt.Fprintf(&out, "\n### %s\n\n%s", name, markdownTable(header, rows[name]))
	}
	return out.String()
}

// markdownTable leaves out the columns that are empty in every row.
func markdownTable(header []string, rows [][]string) string {
	lines := slices.Repeat([]string{"|"}, len(rows)+2)
	for column, title := range header {
		if !slices.ContainsFunc(rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		lines[0] += " " + title + " |"
		lines[1] += "---|"
		for i, row := range rows {
			lines[i+2] += " " + row[column] + " |"
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
