package terminal

import (
	"fmt"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

// Diff returns the hunks of a unified diff. There are none if the texts are equal.
func Diff(before, after string) []Line {
	const context = 3
	if before == after {
		return nil
	}
	a, b := splitLines(before), splitLines(after)
	var lines []Line
	add := func(style Style, sign string, texts []string) {
		for _, text := range texts {
			lines = append(lines, Line{style.Of(sign + text)})
		}
	}
	for _, hunk := range difflib.NewMatcher(a, b).GetGroupedOpCodes(context) {
		first, last := hunk[0], hunk[len(hunk)-1]
		lines = append(lines, Line{Cyan.Of(fmt.Sprintf("@@ -%s +%s @@", extent(first.I1, last.I2), extent(first.J1, last.J2)))})
		for _, edit := range hunk {
			if edit.Tag == 'e' {
				add(Plain, " ", a[edit.I1:edit.I2])
				continue
			}
			add(Red, "-", a[edit.I1:edit.I2])
			add(Green, "+", b[edit.J1:edit.J2])
		}
	}
	return lines
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// extent names a range of lines. An empty one is named by the line before it.
func extent(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}
