package changes

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Effect is what an update or a replacement does to one object.
type Effect struct {
	Fields       []Field    `json:"fields,omitempty"`
	RestartsPods Likelihood `json:"restartsPods"`
}

// EffectOf compares a live object with what a dry run says that it becomes. Either is nil if there is none.
func EffectOf(live, planned map[string]any, replaced bool) Effect {
	if live == nil || planned == nil {
		return Effect{}
	}
	e := edit{ref: artifact.RefOf(planned), before: live, after: planned, fields: Diff(live, planned)}
	effect := Effect{Fields: e.fields, RestartsPods: yesIf(replaced && hasPods(e.ref))}
	if template, _ := podTemplate.Get(planned); !expr.IsConcrete(template) {
		// Two masks read the same, whatever they hide.
		e.fields = append(slices.Clone(e.fields), Field{Path: podTemplate, Change: MaybeRecomputed})
	}
	effect.RestartsPods = max(effect.RestartsPods, e.restartsPods())
	return effect
}

// update compares an object that stays, and reports whether anything happens to it.
func (c *comparison) update(old, now Object, recomputed []Field) (Change, bool) {
	rules := c.policyOf(now.Node)
	change := changeOf(now, Update)
	change.Before, change.After = old.Manifest, now.Manifest
	switch {
	case c.before.Policies[old.Node].Existing == UseExisting && rules.adopts():
		change.Action = Adopt
		return change.uncertain("unless the instance created it"), true
	case rules.CreateOnly:
		return change, false
	case now.Manifest == nil:
		change = change.uncertain(decidedAtApply)
	case old.Manifest == nil:
		change = change.uncertain("because the state does not have its fields")
	default:
		change.Fields = withRecomputed(Diff(without(old.Manifest, rules.IgnoreFields), without(now.Manifest, rules.IgnoreFields)), recomputed, rules.IgnoreFields)
		if !slices.ContainsFunc(change.Fields, Field.isCertain) {
			change = change.uncertain(decidedLive)
		}
	}
	e := edit{ref: now.Ref, before: old.Manifest, after: now.Manifest, fields: change.Fields, outlined: old.Outlined || now.Outlined}
	change.RestartsPods = e.restartsPods()
	if rules.Rerun && !e.isEmpty() {
		change = withRerun(change)
	} else if rules.Recreate && !kinds.IsNeverRecreated(now.GroupKind()) {
		change = c.withReplacement(change, e)
	}
	return change, change.Action == Replace || !e.isEmpty()
}

// IsNeverRecreated reports whether no apply policy can have an object replaced. KRO would delete its children with a custom resource.
func IsNeverRecreated(role artifact.Role, kind schema.GroupKind) bool {
	return role == artifact.RoleInstance || kinds.IsNeverRecreated(kind)
}

// withRerun makes a replacement of any update of a Job with rerun.
func withRerun(change Change) Change {
	change.Action, change.immutable = Replace, true
	if change.Certain {
		change.Reason = `as it has rerun = "on-change"`
	}
	return change
}

// withReplacement makes a replacement of an update that will or may change an immutable field.
func (c *comparison) withReplacement(change Change, e edit) Change {
	replaces, fields := e.replaces()
	switch {
	case replaces == Yes:
		change.Certain, change.Reason, change.waitsForValue = true, "as "+artifact.Enumerate(fields)+" cannot be changed in place", false
	case replaces == Maybe && e.after == nil:
		change = change.uncertain(fmt.Sprintf("if a value of the %s %q that is not known yet changes an immutable field", e.ref.Kind, change.Node))
	case replaces == Maybe:
		change = change.uncertain("if the change is to an immutable field")
	case c.before.Incomplete:
		// A failed apply may have written what the state does not show, or have met a field that only the server knows to be immutable.
		replaces, change = Maybe, change.uncertain("if the unfinished apply has left an immutable field to change")
	default:
		return change
	}
	change.Action, change.immutable = Replace, true
	if hasPods(e.ref) {
		change.RestartsPods = max(change.RestartsPods, replaces)
	}
	return change
}

func without(manifest map[string]any, ignored []expr.Path) map[string]any {
	manifest, _ = expr.RemoveAll(manifest, ignored).(map[string]any)
	return manifest
}

// withRecomputed adds the fields that get a new value although their preview stays the same.
func withRecomputed(shown, recomputed []Field, ignored []expr.Path) []Field {
	fields := shown
	for _, field := range recomputed {
		isShown := slices.ContainsFunc(shown, func(other Field) bool { return other.Path.Overlaps(field.Path) })
		if !isShown && !slices.ContainsFunc(ignored, field.Path.Overlaps) {
			fields = append(fields, field)
		}
	}
	return fields
}

// edit is the difference between two manifests of one object. Either is nil if it is not known.
type edit struct {
	ref           artifact.Ref
	before, after map[string]any
	fields        []Field
	outlined      bool
}

func (e edit) isKnown() bool { return e.before != nil && e.after != nil }

func (e edit) isEmpty() bool { return e.isKnown() && len(e.fields) == 0 }

// replaces says whether the edit changes an immutable field, and names those that it is sure to.
func (e edit) replaces() (Likelihood, []expr.Path) {
	kind := e.ref.GroupKind()
	switch {
	case e.isEmpty():
		return No, nil
	case !e.isKnown() || e.outlined:
		// An outline does not show whether a ConfigMap is marked immutable.
		unseen := e.before == nil || e.outlined && kind == kinds.ConfigMap
		return maybeIf(unseen || kinds.MayBeImmutable(kind, e.before, nil)), nil
	}
	changed := func(path expr.Path) bool {
		return slices.ContainsFunc(e.fields, func(field Field) bool { return field.Path.Overlaps(path) })
	}
	immutable := slices.DeleteFunc(kinds.ImmutableChanges(kind, e.before, e.after), func(path expr.Path) bool { return !changed(path) })
	if len(immutable) > 0 {
		return Yes, immutable
	}
	doubtful := slices.ContainsFunc(e.fields, func(field Field) bool { return kinds.MayBeImmutable(kind, e.before, field.Path) })
	return maybeIf(doubtful), nil
}
