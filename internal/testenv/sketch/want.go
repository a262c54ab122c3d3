package sketch

import (
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// WantProblems checks that the errors and warnings are the wanted ones, in any
// order. Each want lists, between bars, parts of one diagnostic's text.
func WantProblems(t T, problems diag.List, wants ...string) {
	t.Helper()
	var texts []string
	for _, problem := range problems {
		if problem.Severity != diag.SeverityInfo {
			texts = append(texts, string(problem.Severity)+": "+problem.Error())
		}
	}
	for _, want := range wants {
		found := slices.IndexFunc(texts, func(text string) bool {
			return !slices.ContainsFunc(strings.Split(want, "|"), func(part string) bool { return !strings.Contains(text, part) })
		})
		if found < 0 {
			t.Errorf("no diagnostic says %s", want)
			continue
		}
		texts = slices.Delete(texts, found, found+1)
	}
	for _, text := range texts {
		t.Errorf("unexpected %s", text)
	}
}

// JSON returns the canonical JSON of a value.
func JSON(t T, value any) string {
	t.Helper()
	encoded, err := canon.Marshal(value)
	if err != nil {
		t.Fatalf("encoding: %v", err)
	}
	return string(encoded)
}

// WantTree checks that the JSON of got is the tree that want writes in YAML.
func WantTree(t T, got any, want string) {
	t.Helper()
	var tree any
	if err := canon.Unmarshal([]byte(JSON(t, got)), &tree); err != nil {
		t.Fatalf("decoding: %v", err)
	}
	if diff := cmp.Diff(Arguments(t, "want: "+want).Get("want").JSON(), tree); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
