package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
)

// Planned is a change that a plan makes to an object of a resource.
type Planned struct {
	Address string
	changes.Change
}

// Review is all that a plan does to objects.
type Review []Planned

// Text shows a line for each object, the most destructive first, and then the fields that change.
func (r Review) Text() []terminal.Line {
	var table []terminal.Line
	for _, change := range r.sorted() {
		table = append(table, terminal.Line{
			actionStyle(change.Action).Of(actionText(change.Change)), terminal.Plain.Of(change.Subject()),
			terminal.Faint.Of(change.Address), terminal.Plain.Of(notes(change.Change)),
		})
	}
	lines := terminal.Table("", table)
	for _, group := range r.fieldGroups() {
		lines = append(lines, nil, terminal.Line{terminal.Bold.Of(group.title())})
		for _, line := range fieldLines(group.fields) {
			lines = append(lines, append(terminal.Text("  "), line...))
		}
	}
	if len(lines) > 0 {
		lines = append(lines, nil)
	}
	return append(lines, terminal.Line{terminal.Bold.Of(r.summary())})
}

func (r Review) sorted() Review {
	return slices.SortedStableFunc(slices.Values(r), func(a, b Planned) int { return changes.Order(a.Change, b.Change) })
}

// summary reads as in "1 to delete, 2 to update. Pods restart in 1 workload."
func (r Review) summary() string {
	if len(r) == 0 {
		return "No object changes."
	}
	counts, restarts := map[changes.Action]map[bool]int{}, map[changes.Likelihood]int{}
	for _, change := range r {
		if counts[change.Action] == nil {
			counts[change.Action] = map[bool]int{}
		}
		counts[change.Action][change.Certain]++
		restarts[change.RestartsPods]++
	}
	var parts []string
	for _, action := range changes.Action("").Values() {
		if count := counts[action][true]; count > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", count, action))
		}
		if count := counts[action][false]; count > 0 {
			parts = append(parts, fmt.Sprintf("%d perhaps to %s", count, action))
		}
	}
	summary := "Objects: " + strings.Join(parts, ", ") + "."
	if count := restarts[changes.Yes]; count > 0 {
		summary += fmt.Sprintf(" %d will restart Pods.", count)
	}
	if count := restarts[changes.Maybe]; count > 0 {
		summary += fmt.Sprintf(" %d may restart Pods.", count)
	}
	return summary
}

func actionText(change changes.Change) string {
	if change.Certain {
		return string(change.Action)
	}
	return "may " + string(change.Action)
}

func actionStyle(action changes.Action) terminal.Style {
	switch {
	case action.Destroys():
		return terminal.Red
	case action == changes.Create:
		return terminal.Green
	default:
		return terminal.Yellow
	}
}

func notes(change changes.Change) string {
	var parts []string
	if change.Reason != "" {
		parts = append(parts, change.Reason)
	}
	if change.HoldsData && change.Action.Destroys() {
		parts = append(parts, "holds data")
	}
	if note := restartNote(change.RestartsPods); note != "" {
		parts = append(parts, note)
	}
	return strings.Join(parts, "; ")
}

func restartNote(restarts changes.Likelihood) string {
	return map[changes.Likelihood]string{changes.Yes: "restarts Pods", changes.Maybe: "may restart Pods"}[restarts]
}

// fieldGroup is the field changes that some objects all have.
type fieldGroup struct {
	objects []Planned
	fields  []changes.Field
}

// fieldGroups gives each field change once, with all the objects of one kind and node that have it.
func (r Review) fieldGroups() []*fieldGroup {
	type shared struct{ kind, node, field string }
	var order []shared
	fields, holders := map[shared]changes.Field{}, map[shared][]int{}
	for i, change := range r {
		for _, field := range change.Fields {
			key := shared{change.Ref.GroupKind().String(), change.Node, inline(field)}
			if holders[key] == nil {
				order, fields[key] = append(order, key), field
			}
			holders[key] = append(holders[key], i)
		}
	}
	var groups []*fieldGroup
	byHolders := map[string]*fieldGroup{}
	for _, key := range order {
		id := fmt.Sprint(holders[key])
		if byHolders[id] == nil {
			byHolders[id] = &fieldGroup{}
			for _, i := range holders[key] {
				byHolders[id].objects = append(byHolders[id].objects, r[i])
			}
			groups = append(groups, byHolders[id])
		}
		byHolders[id].fields = append(byHolders[id].fields, fields[key])
	}
	return groups
}

// title names the objects of a group: all of them if they are few, as the table has each.
func (g *fieldGroup) title() string {
	const mostNamed = 3
	first := g.objects[0]
	if len(g.objects) == 1 {
		return first.Subject()
	}
	var names []string
	for _, object := range g.objects[:min(len(g.objects), mostNamed)] {
		names = append(names, strings.TrimPrefix(object.Subject(), object.Ref.Kind+" "))
	}
	if more := len(g.objects) - mostNamed; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("%s %q, the same in %d objects: %s", first.Ref.Kind, first.Node, len(g.objects), strings.Join(names, ", "))
}
