// Package terminal writes text, tables, diffs and live output, to a terminal or
// to anything else. Whatever text it is given, the only escape sequences that
// it writes are its own.
package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// isUnsafe reports whether a character can move the cursor, start an escape
// sequence or reorder what is shown.
func isUnsafe(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Safe returns text as one harmless line. A tab becomes a space, and any other
// control character or broken byte is spelled out, as in \x1b.
func Safe(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\t':
			out.WriteByte(' ')
		case isUnsafe(r), r == utf8.RuneError && size == 1:
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// SafeJSON escapes the unsafe characters that JSON allows in a string. The document means the same.
func SafeJSON(document string) string {
	var out strings.Builder
	for _, r := range document {
		if r < ' ' || !isUnsafe(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// Width returns how many columns text takes once it is Safe.
func Width(text string) int {
	columns := 0
	for _, r := range Safe(text) {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}

// Style is a colour or a weight.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Span is text in one style.
type Span struct {
	Style Style
	Text  string
}

// Of returns text in the style.
func (s Style) Of(text string) Span { return Span{s, text} }

// Line is one line of output.
type Line []Span

// Text returns a line without style.
func Text(text string) Line { return Line{Plain.Of(text)} }

// Paragraph returns a line for each line of text, each after the indent.
func Paragraph(indent, text string) []Line {
	var lines []Line
	for line := range strings.Lines(text) {
		lines = append(lines, Text(indent+strings.TrimSuffix(line, "\n")))
	}
	return lines
}

// Table aligns rows, each of whose spans is a cell.
func Table(indent string, rows []Line) []Line {
	const gap = 3
	widths := map[int]int{}
	for _, row := range rows {
		for column, cell := range row {
			widths[column] = max(widths[column], Width(cell.Text))
		}
	}
	lines := make([]Line, len(rows))
	for i, row := range rows {
		lines[i] = Text(indent)
		padding := 0
		for column, cell := range row {
			if cell.Text != "" {
				lines[i] = append(lines[i], Plain.Of(strings.Repeat(" ", padding)), cell)
				padding = 0
			}
			if widths[column] > 0 {
				padding += widths[column] - Width(cell.Text) + gap
			}
		}
	}
	return lines
}

// Row returns a row of a table, with all its cells in one style.
func Row(style Style, cells ...string) Line {
	row := make(Line, len(cells))
	for i, cell := range cells {
		row[i] = style.Of(cell)
	}
	return row
}
