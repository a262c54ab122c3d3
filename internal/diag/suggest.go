package diag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the candidate that given is most likely a misspelling of.
func Nearest(given string, candidates []string) (string, bool) {
	best, bestDistance := "", max(2, len(given)/3)+1
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		distance := levenshtein.Distance(normalized(given), normalized(candidate), nil)
		if distance < bestDistance && distance < len(candidate) {
			best, bestDistance = candidate, distance
		}
	}
	return best, best != ""
}

// normalized ignores case and underscores, so that includeWhen matches include_when.
func normalized(word string) string {
	return strings.ToLower(strings.ReplaceAll(word, "_", ""))
}

// Suggest returns d with a remedy that names the nearest candidate or, if none
// is near and they are few, all of them.
func (d Diagnostic) Suggest(given string, candidates []string) Diagnostic {
	const longestList = 16
	if nearest, ok := Nearest(given, candidates); ok {
		return d.Fix("Did you mean %q?", nearest)
	}
	if len(candidates) == 0 || len(candidates) > longestList {
		return d
	}
	return d.Fix("Use one of: %s.", Quoted(slices.Sorted(slices.Values(candidates))))
}

// Quoted lists names for a message.
func Quoted[S ~string](names []S) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%q", name)
	}
	return strings.Join(quoted, ", ")
}
