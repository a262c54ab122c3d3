package fields

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Drift returns the fields that the next write would put back or remove, as they
// are no longer as the server returned them after the last one. With
// staleSecrets, all sensitive fields count.
func Drift(last artifact.Written, live map[string]any, staleSecrets bool) []artifact.FieldDrift {
	c := Basis{Last: last, Exclusive: last.Strategy == policy.Replace}.compare(Declared{}, live)
	if c.last.isUnwritten() {
		return nil
	}
	finder := driftFinder{staleSecrets: staleSecrets}
	finder.value(c.last, nil, c.place)
	for _, extra := range c.drifted(c.record.Ignored) {
		drift := artifact.FieldDrift{Path: extra.path(), Sensitive: extra.maySpillSecret()}
		if !drift.Sensitive {
			drift.Live = extra.live
		}
		finder.found = append(finder.found, drift)
	}
	for _, list := range c.reordered() {
		finder.found = append(finder.found, orderDrift(list)...)
	}
	return finder.found
}

// driftFinder compares the recorded fields with the live ones.
type driftFinder struct {
	staleSecrets bool
	found        []artifact.FieldDrift
}

// holds reports whether a live value is as n recorded it.
func (n *node) holds(at place) bool {
	if n.isUnwritten() {
		return false
	}
	var finder driftFinder
	finder.value(n, nil, at)
	return len(finder.found) == 0
}

func (f *driftFinder) value(n *node, path expr.Path, at place) {
	switch n.form {
	case leafForm:
		// An empty map or keyed list says nothing about what others put in it.
		open := n.sent == emptyMap || (n.sent == emptyList && at.listKeys() != nil)
		if !open && n.got != digest(at.live) {
			f.report(n, at.live, path)
		}
	case sensitiveForm:
		if f.staleSecrets || n.got != (recorder{}).sensitive(at, false).got {
			f.report(n, at.live, path)
		}
	case objectForm:
		if _, isObject := at.live.(map[string]any); !isObject && (at.live != nil || len(n.fields) == 0) {
			f.report(n, at.live, path)
			return
		}
		for _, key := range slices.Sorted(maps.Keys(n.fields)) {
			if !at.fillsInRecorded(n, key) {
				f.value(n.fields[key], path.Key(key), at.field(key))
			}
		}
	case listForm:
		f.list(n, path, at)
	default:
	}
}

func (f *driftFinder) list(n *node, path expr.Path, at place) {
	if n.keys == nil {
		if len(at.asList()) != len(n.items) {
			f.report(n, at.live, path)
			return
		}
		for i, item := range n.items {
			f.value(item, path.Index(i), at.index(i))
		}
		return
	}
	positions, placeOf := n.keys.index(at.asList()), at.items(n.keys)
	for i, item := range n.items {
		if position, found := positions[item.id]; found {
			f.value(item, path.Index(i), placeOf(position))
		} else if item.id != "" && !item.isIgnored() {
			f.report(item, nil, path.Index(i))
		}
	}
}

func (f *driftFinder) report(n *node, live any, path expr.Path) {
	if live == nil && n.isUnwritten() {
		return
	}
	if n.asText {
		path = kinds.InStringData(path)
	}
	drift := artifact.FieldDrift{Path: path, Absent: live == nil, Sensitive: n.hasSecret()}
	if !drift.Sensitive {
		drift.Live = live
	}
	f.found = append(f.found, drift)
}
