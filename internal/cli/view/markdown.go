package view

import (
	"fmt"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
)

// Markdown is Text for a comment on a pull request. Text from the plan is always in a code span or block, so it is never read as Markdown.
func (r Review) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "**%s**\n", r.summary())
	if len(r) > 0 {
		out.WriteString("\n| Action | Object | Resource | Notes |\n|---|---|---|---|\n")
	}
	for _, change := range r.sorted() {
		action := actionText(change.Change)
		if change.Action.Destroys() {
			action = "**" + action + "**"
		}
		// The notes hold only our own words, and the paths of immutable fields.
		fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", action, cell(change.Subject()), cell(change.Address), notes(change.Change))
	}
	for _, group := range r.fieldGroups() {
		var diff strings.Builder
		(&terminal.Writer{Out: &diff}).Print(fieldLines(group.fields)...)
		fence := backticks(diff.String(), len("```"))
		fmt.Fprintf(&out, "\n%s\n\n%sdiff\n%s%s\n", code(group.title()), fence, &diff, fence)
	}
	return out.String()
}

// backticks returns a run of at least so many, that is longer than any in the text.
func backticks(text string, atLeast int) string {
	longest := 0
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", max(atLeast, longest+1))
}

func code(text string) string {
	text = terminal.Safe(text)
	quote := backticks(text, 1)
	if len(quote) > 1 {
		text = " " + text + " "
	}
	return quote + text + quote
}

// cell is a code span inside a table, where an unescaped bar would end the cell. Some
// renderers also end it at a bar after a backslash, so such a backslash is escaped too.
func cell(text string) string {
	return code(strings.NewReplacer(`\|`, `\\\|`, "|", `\|`).Replace(text))
}
