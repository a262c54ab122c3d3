package fields

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Basis is what a write goes by, besides the declared and the live object.
type Basis struct {
	// Last is zero for an object that we have not written yet.
	Last artifact.Written
	// Origin says how the object came to be ours.
	Origin Origin
	// SoleWriter says that all that our manager holds came from this definition.
	// If the record is lost, managedFields then stand in for it.
	SoleWriter bool
	// Cooperative leaves a field as it is unless its declared value has changed.
	Cooperative bool
	// SecretsChanged says that what sensitive fields are computed from has changed since the last write.
	SecretsChanged bool
	// Exclusive removes what others have added, except for the control plane.
	Exclusive bool
	// Obstacles are those that the server has been found to insist on.
	Obstacles []Obstacle
	// AssumeLive takes a placeholder to stand for the live value, if there is one.
	AssumeLive bool
}

// Origin is how an object came to be ours.
type Origin int

// The origins.
const (
	// Created means that we made the object.
	Created Origin = iota
	// Adopted means that we took it over, and with it each field that we declare.
	Adopted
	// Joined means that we add our fields to an object that its managers go on writing.
	Joined
)

// comparison is a definition, the record of the last write and a live object, at their roots.
type comparison struct {
	*cursor
	Basis
	record record
}

func (b Basis) compare(d Declared, live map[string]any) comparison {
	c := comparison{Basis: b, record: parse(b.Last.Fields)}
	c.cursor = c.record.over(live, b.Last.Manager)
	c.declared = d.content()
	for _, at := range c.obstacles(true) {
		if at.last != nil {
			at.last.form = ignoredForm
		}
	}
	if c.inheritsFields() {
		for _, m := range c.managers {
			if m.role == other {
				m.role = predecessor
			}
		}
	}
	return c
}

// obstacles finds the obstacles that stay, or those that go.
func (c comparison) obstacles(staying bool) []*cursor {
	var found []*cursor
	for _, obstacle := range c.Obstacles {
		if at := c.find(obstacle.names); at != nil && at.live != nil && obstacle.Stays == staying {
			found = append(found, at)
		}
	}
	return found
}

// inheritsFields reports whether all present managers came before us. The record
// names them from then on, so that one who comes later keeps its fields.
func (c comparison) inheritsFields() bool {
	uid, _ := expr.Keys("metadata", "uid").Get(c.object)
	restored := c.Last.UID != "" && c.Last.UID != uid && c.SoleWriter
	return restored || (c.Origin == Adopted && c.record.Version != recordVersion && !c.recordLost())
}

// recordLost reports whether we have written the object, and only managedFields tell what.
func (c comparison) recordLost() bool { return c.SoleWriter && c.record.fields.isUnwritten() }

// staying lists the roles whose fields we never remove.
func (b Basis) staying() []role {
	if b.Exclusive {
		return []role{controlPlane}
	}
	return []role{other, controlPlane}
}
