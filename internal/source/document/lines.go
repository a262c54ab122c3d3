package document

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// lineBreaks are the characters at which the YAML parser counts a new line.
const lineBreaks = "\n\r\u0085\u2028\u2029"

// lineIndex is a text with the offset at which each of its lines starts.
type lineIndex struct {
	text   string
	starts []int
}

func indexLines(text string) lineIndex {
	starts := []int{0}
	for at, r := range text {
		if (r < ' ' || r >= utf8.RuneSelf) && strings.ContainsRune(lineBreaks, r) && !strings.HasPrefix(text[at:], "\r\n") {
			starts = append(starts, at+utf8.RuneLen(r))
		}
	}
	return lineIndex{text, starts}
}

// line returns the line with a number, which counts from 1.
func (l lineIndex) line(number int) string {
	switch {
	case number < 1 || number > len(l.starts):
		return ""
	case number == len(l.starts):
		return l.text[l.starts[number-1]:]
	default:
		return strings.TrimRight(l.text[l.starts[number-1]:l.starts[number]], lineBreaks)
	}
}

// lineAt returns the number of the line that holds an offset.
func (l lineIndex) lineAt(offset int) int {
	number, _ := slices.BinarySearch(l.starts, offset+1)
	return number
}
