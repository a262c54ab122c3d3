package walk

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Level is how far a node's objects have come.
type Level int

// The levels.
const (
	// Present objects exist.
	Present Level = iota
	// Usable objects also pass the node's ready_when.
	Usable
	// Ready objects also pass its readiness strategy.
	Ready
)

// Node is a resource during one walk.
type Node struct {
	*artifact.Resource
	// Reads holds the nodes that its expressions name.
	Reads []*Node
	// DeleteAfter names the nodes that must be gone before it is deleted.
	DeleteAfter []string
	// Watch and Follow, if a handler sets them, replace Walker.Watch and Client.Await for the node's objects.
	Watch  func(ctx context.Context, n *Node, ref artifact.Ref, inHand cluster.Object, judge Judge) (cluster.Object, error)
	Follow func(ctx context.Context, ref artifact.Ref, check func(cluster.Object) (bool, error)) error

	// needs holds the nodes that go first, and how far each must have come.
	needs map[*Node]Level
	// readsStatus holds the ids of the nodes whose status its expressions may read.
	readsStatus map[string]bool
	// published is closed once the fields below are first set.
	published chan struct{}
	activity  evaluate.Activity
	selection *cluster.Selection

	mu      sync.Mutex
	objects []cluster.Object
	reached Level
	// source says which objects the node stands for in the status. It is nil until that is known.
	source *artifact.Source
}

// IsInventoried reports whether the node's objects go in the inventory.
func (n *Node) IsInventoried() bool {
	return n.Writes() || n.Operation == artifact.Observe || n.Operation == artifact.Share
}

// WritesNamespace reports whether the node writes Namespaces.
func (n *Node) WritesNamespace() bool { return n.Writes() && kinds.IsNamespace(n.Identity.GroupKind()) }

// ReadsStatusOf reports whether the node's expressions may read another's status.
func (n *Node) ReadsStatusOf(producer *Node) bool { return n.readsStatus[producer.ID] }

// FieldOf gives the path that a reference reads in an object, whether or not that is an item of a collection.
func FieldOf(reference expr.Reference) expr.Path {
	path := reference.Path
	for len(path) > 0 && path[0].Kind != expr.KeyStep {
		path = path[1:]
	}
	return path
}

// TemplateAt gives the values of the node's template that a reference to the node reads.
func (n *Node) TemplateAt(reference expr.Reference) []*expr.Value {
	read := []expr.Path{FieldOf(reference)}
	if kinds.IsSecret(n.Identity.GroupKind()) {
		read = append(read, kinds.InStringData(read[0]))
	}
	var values []*expr.Value
	for path, leaf := range n.Desired.Leaves() {
		if slices.ContainsFunc(read, path.Overlaps) {
			values = append(values, leaf)
		}
	}
	return values
}

// Entry gives the inventory entry of one of the node's objects.
func (n *Node) Entry(ref artifact.Ref) artifact.Entry {
	return artifact.Entry{Ref: ref, Node: n.ID, Role: n.Role, Lifecycle: n.Lifecycle, OfChart: n.Chart != nil, DeleteAfter: n.DeleteAfter}
}

// IsPublished reports whether the node has been handled, or found to be inactive.
func (n *Node) IsPublished() bool {
	select {
	case <-n.published:
		return true
	default:
		return false
	}
}

// IsInactive reports whether the node has been found to be inactive.
func (n *Node) IsInactive() bool { return n.IsPublished() && n.activity == evaluate.Inactive }

// IsUndecided reports whether a dry run could not tell the node's objects.
func (n *Node) IsUndecided() bool { return n.IsPublished() && n.activity == evaluate.Undecided }

// Objects gives the node's objects as they were last seen.
func (n *Node) Objects() []cluster.Object {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.objects)
}

// Update replaces one of the objects with a newer copy. Several waits may run at once, so an older one is ignored.
func (n *Node) Update(i int, object cluster.Object) {
	n.mu.Lock()
	defer n.mu.Unlock()
	order, err := resourceversion.CompareResourceVersion(cluster.ResourceVersion(object), cluster.ResourceVersion(n.objects[i]))
	if err != nil || order >= 0 {
		n.objects[i] = object
	}
}

// SetSource notes which objects the node stands for.
func (n *Node) SetSource(desired []cluster.Object) {
	source := artifact.Source{Collection: n.IsCollection(), Singleton: n.Singleton != nil}
	for _, object := range desired {
		source.Refs = append(source.Refs, artifact.RefOf(object))
	}
	if n.Singleton != nil {
		source.Refs = []artifact.Ref{n.Singleton.Owner.Ref()}
	}
	n.setSource(&source)
}

func (n *Node) setSource(source *artifact.Source) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.source = source
}

func (n *Node) setObjects(objects []cluster.Object) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.objects = slices.Clone(objects)
}

func (n *Node) publish(activity evaluate.Activity, objects []cluster.Object) {
	n.activity = activity
	n.setObjects(objects)
	close(n.published)
}

func (n *Node) awaitPublished(ctx context.Context) error {
	select {
	case <-n.published:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// reach raises the node's level, and returns the level that it now has.
func (n *Node) reach(level Level) Level {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.reached = max(n.reached, level)
	return n.reached
}

// waitsFor reports whether n is other, or comes after it.
func (n *Node) waitsFor(other *Node, seen map[*Node]bool) bool {
	if n == other || seen[n] {
		return n == other
	}
	seen[n] = true
	for producer := range n.needs {
		if producer.waitsFor(other, seen) {
			return true
		}
	}
	return false
}
