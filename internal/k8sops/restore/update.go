// Package restore undoes a failed apply: it puts the objects that were updated back as they were, and tells which to delete.
// Their earlier content may be secret, so it is held in memory and stored nowhere.
package restore

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// Update is what a run has done to one existing object.
type Update struct {
	// Claim is the one with which the object was written.
	ownership.Claim
	// After is nil if the run does not know what its write came to.
	Before, After cluster.Object
}

// Log collects the updates of a run. It is safe for concurrent use, and a nil Log keeps none.
type Log struct {
	mu     sync.Mutex
	byNode map[string][]Update
}

// Add notes an update. Of several attempts at one object, the first has seen it as it was.
func (l *Log) Add(update Update) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byNode == nil {
		l.byNode = map[string][]Update{}
	}
	updates := l.byNode[update.Entry.Node]
	if i := slices.IndexFunc(updates, func(other Update) bool { return other.Entry.Key() == update.Entry.Key() }); i >= 0 {
		updates[i].After = update.After
		return
	}
	l.byNode[update.Entry.Node] = append(updates, update)
}

// Of lists the updates of a node's objects.
func (l *Log) Of(node string) []Update {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.byNode[node])
}

// Adopts reports whether the update took over an object, or joined one that the instance did not have.
func (u Update) Adopts() bool {
	verdict, _ := ownership.Classify(u.Before, u.Claim)
	return !verdict.Relation.IsWritable() || !u.Recorded && !verdict.Relation.IsHeld()
}

// The reasons for which an object is left as it is.
var (
	errRecreated = errors.New("it has been deleted, and an earlier one cannot be brought back")
	errNotOurs   = errors.New("another instance has joined it or taken it over")
)

// Undo takes back an update. Fields that the run did not change stay as they are now.
// It calls before ahead of the write, which stops that by failing.
func (u Update) Undo(ctx context.Context, client *cluster.Client, before func(context.Context) error) error {
	ctx = cluster.Because(ctx, "the run that updated it has failed")
	return write.Edit{Ref: u.Entry.Ref, Manager: u.Manager, Patch: u.reversePatch, Before: before}.Send(ctx, client)
}

func (u Update) reversePatch(live cluster.Object) (map[string]any, error) {
	if cluster.UID(live) != cluster.UID(u.Before) || cluster.IsTerminating(live) {
		return nil, errRecreated
	}
	was, _ := ownership.Classify(u.Before, u.Claim)
	now, err := ownership.Classify(live, u.Claim)
	switch {
	case err != nil:
		return nil, err
	case now.Relation != ownership.Owned && u.After == nil:
		return nil, nil // the write did not go through
	case now.Relation != ownership.Owned, !slices.Equal(was.Others, now.Others) && len(now.Others) > 0:
		return nil, errNotOurs
	}
	before, after := u.Before, u.After
	if after == nil {
		after = live
	}
	if !u.Adopts() {
		before = withOwnership(before, was, now)
	}
	return fields.MergePatch(content(after), content(before)), nil
}

// withOwnership returns an earlier object that is still the run's, and still retained if the run asked for that.
func withOwnership(before cluster.Object, was, now ownership.Verdict) cluster.Object {
	annotations := now.Live
	annotations.Holders.Spec = was.Live.Holders.Spec
	if was.Live.Node != "" {
		annotations.Node, annotations.Deletion = was.Live.Node, was.Live.Deletion.OrRetain(now.Live.Deletion)
	}
	return annotations.Stamp(before)
}

// content leaves out what is the server's or a controller's, whoever wrote it.
func content(object cluster.Object) cluster.Object {
	object = fields.WithoutServerMetadata(object)
	delete(object, "status")
	object, _ = expr.Keys("metadata", "finalizers").Remove(object).(cluster.Object)
	// With both maps there, a patch names single keys and spares those that others have added.
	for _, field := range []string{"labels", "annotations"} {
		path, entries := expr.Keys("metadata", field), map[string]any{}
		found, _ := path.Get(object)
		present, _ := found.(map[string]any)
		maps.Copy(entries, present)
		maps.DeleteFunc(entries, func(key string, _ any) bool { return artifact.IsKROKey(key) })
		object = path.Set(object, entries)
	}
	return object
}
