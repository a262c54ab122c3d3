package fields

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// extraFinder finds extras: undeclared values that change what we declare. They
// are the parts of an atomic value and, after an exclusive write, whatever others
// hold. An extra is drift unless the server returned it for our last write.
type extraFinder struct {
	exclusive bool
	ignored   []expr.Path
}

// below finds the extras inside a recorded value.
func (f extraFinder) below(c *cursor) []*cursor {
	if !c.last.hasParts() || (!f.exclusive && c.isMap() && !c.isAtomic()) {
		return nil // the second spares a walk over all of a ConfigMap's keys
	}
	var extras []*cursor
	for _, child := range c.children() {
		switch {
		case child.live == nil, child.isProtected(), c.fillsInRecorded(c.last, child.name):
		case child.last != nil:
			if !child.isAtomic() || !child.last.isUnwritten() {
				extras = append(extras, f.below(child)...)
			}
		case child.declared == nil:
			extras = append(extras, f.undeclared(child)...)
		}
	}
	return extras
}

// hasParts reports whether the record tells which fields or items of a value are ours.
func (n *node) hasParts() bool {
	return n != nil && (n.form == objectForm || n.form == listForm || n.setNothing() || (n.sent == emptyList && n.got == emptyList))
}

func (f extraFinder) undeclared(c *cursor) []*cursor {
	switch {
	case c.inAtomic && !c.builtIn && isEmpty(c.live):
		return nil // an operator that is written in Go sends these back with each update
	case c.inAtomic:
		return []*cursor{c}
	case !f.exclusive, !c.heldBy(other, predecessor), isEmpty(c.live) && c.isStruct():
		return nil
	}
	isLabels := c.parent.name == "metadata" && c.parent.parent.parent == nil
	partlyKept := isLabels || c.heldBy(us, controlPlane) || slices.ContainsFunc(f.ignored, c.livePath().Overlaps)
	if isItem := c.keys != nil; isItem || !partlyKept {
		return []*cursor{c}
	}
	if c.isAtomic() || isIgnoredPath(c.livePath(), f.ignored) {
		return nil
	}
	var extras []*cursor
	for _, child := range c.children() {
		if !child.isProtected() {
			extras = append(extras, f.undeclared(child)...)
		}
	}
	return extras
}

// isIgnoredPath reports whether all that is at a path is ignored.
func isIgnoredPath(path expr.Path, ignored []expr.Path) bool {
	return slices.ContainsFunc(ignored, func(prefix expr.Path) bool { return len(prefix) <= len(path) && prefix.Overlaps(path) })
}

// fingerprint identifies an extra and, unless that may be secret, its value.
func (c *cursor) fingerprint() string {
	if c.maySpillSecret() {
		return c.id()
	}
	return digest([]any{c.id(), c.live})
}

// maySpillSecret reports whether a value that someone else wrote may be a secret, or a copy of one of ours.
func (c *cursor) maySpillSecret() bool {
	return kinds.IsSecret(c.kind) || c.name == corev1.LastAppliedConfigAnnotation || c.root().last.hasSecret()
}

// drifted gives the extras that someone else has added since the last write.
func (c comparison) drifted(ignored []expr.Path) []*cursor {
	if c.Cooperative || c.record.fields.isUnwritten() {
		return nil
	}
	if annotations, _ := ownership.Read(c.object); c.record.Version != recordVersion && annotations.Adopted {
		return nil // such a record cannot tell them from the defaults that the object's first manager holds
	}
	extras := extraFinder{exclusive: c.Exclusive, ignored: ignored}.below(c.cursor)
	return slices.DeleteFunc(extras, func(extra *cursor) bool {
		// Whoever changes an atomic value takes it from us.
		untouched := extra.inAtomic && extra.heldBy(us)
		if c.record.Version != recordVersion {
			return untouched || !extra.heldBy(other)
		}
		return untouched || slices.Contains(c.record.Extras, extra.fingerprint())
	})
}
