package k8sops

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// level is how far a node has come.
type level int

const (
	// present: its objects are there.
	present level = iota
	// usable: they also pass its ready_when.
	usable
	// ready: they also pass its readiness strategy.
	ready
)

// node is a resource during one walk.
type node struct {
	*artifact.Resource
	// needs holds the nodes that go first, and how far each must have come.
	needs map[*node]level
	// reads holds the nodes that its expressions name. It is inactive if one is.
	reads []*node
	// published is closed when the node's objects are there, or it is found inactive.
	published chan struct{}
	// inactive and selection are set before it is published.
	inactive  bool
	selection *cluster.Selection
	// doneWithin holds the keys of a singleton's resources that are as planned.
	doneWithin []string
	// announced says that the book has all the fields of its objects.
	announced bool
	// vetted says, of an RGD, that this run has found no fault with it.
	vetted atomic.Bool

	mu      sync.Mutex
	objects []cluster.Object
	reached level
}

func (n *node) publish(objects []cluster.Object) {
	n.update(objects)
	close(n.published)
}

func (n *node) isPublished() bool {
	select {
	case <-n.published:
		return true
	default:
		return false
	}
}

func (n *node) update(objects []cluster.Object) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.objects = slices.Clone(objects)
}

func (n *node) updateOne(i int, object cluster.Object) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.objects[i] = object
}

// snapshot gives the objects as last seen, and how far they are known to have come.
func (n *node) snapshot() ([]cluster.Object, level) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.objects), n.reached
}

func (n *node) reach(l level) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.reached = max(n.reached, l)
}

func (n *node) isNamespace() bool {
	return kinds.IsNamespace(n.Identity.GroupVersionKind().GroupKind())
}

// writes reports whether the node's objects are written by us.
func (n *node) writes() bool {
	return n.Operation == artifact.Pin || (n.Operation == artifact.Write && n.Lifecycle.Management != policy.ReferenceOnly)
}

// graph is the nodes of a plan.
type graph struct {
	order []*node
	byID  map[string]*node
}

var edgeLevels = map[policy.EdgeKind]level{policy.OutputEdge: usable, policy.ReadyEdge: ready}

// newGraph makes nodes for a plan's resources. Those in done are taken as they are.
func newGraph(plan *artifact.Plan, done ...*node) *graph {
	g := &graph{byID: make(map[string]*node, len(plan.Resources))}
	for _, n := range done {
		g.byID[n.ID] = n
	}
	fresh := map[string]*node{}
	for i := range plan.Resources {
		resource := &plan.Resources[i]
		if g.byID[resource.ID] == nil {
			fresh[resource.ID] = g.add(resource)
		}
		g.order = append(g.order, g.byID[resource.ID])
	}
	for _, edge := range plan.Edges {
		if from, to := g.byID[edge.From], fresh[edge.To]; from != nil && to != nil && edge.OrdersCreation() {
			to.need(from, edgeLevels[edge.Kind])
		}
	}
	return g
}

func (g *graph) add(resource *artifact.Resource) *node {
	n := &node{Resource: resource, needs: map[*node]level{}, published: make(chan struct{})}
	for _, root := range expr.List(resource.Inputs()...).Roots() {
		if producer := g.byID[root]; producer != nil {
			n.need(producer, present)
			n.reads = append(n.reads, producer)
		}
	}
	g.byID[n.ID] = n
	return n
}

func (n *node) need(producer *node, l level) {
	n.needs[producer] = max(n.needs[producer], l)
	if l == usable && !slices.Contains(n.reads, producer) {
		n.reads = append(n.reads, producer)
	}
}

// split separates the nodes that follow KRO's instance from the others.
func (g *graph) split() (outer, inner []*node) {
	behind := map[*node]bool{}
	for _, n := range g.order {
		for producer := range n.needs {
			behind[n] = behind[n] || behind[producer] || producer.ID == artifact.InstanceID
		}
		if behind[n] {
			inner = append(inner, n)
		} else {
			outer = append(outer, n)
		}
	}
	return outer, inner
}

// failure is the error of one node.
type failure struct {
	node *node
	err  error
}

// walk visits all nodes at once; each waits for its own needs. The first failure
// ends the others' context, and their interruptions are then left out.
func walk(ctx context.Context, nodes []*node, visit func(context.Context, *node) error) []failure {
	var failures []failure
	for i, err := range all(ctx, len(nodes), func(ctx context.Context, i int) error { return visit(ctx, nodes[i]) }) {
		if err != nil {
			failures = append(failures, failure{nodes[i], err})
		}
	}
	return failures
}

// all runs n tasks at once, and gives their errors by position.
func all(ctx context.Context, n int, task func(ctx context.Context, i int) error) []error {
	if n == 1 {
		return []error{task(ctx, 0)}
	}
	shared, stop := context.WithCancel(ctx)
	defer stop()
	errs := make([]error, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() {
			if errs[i] = task(shared, i); errs[i] != nil && !cluster.IsInterruption(errs[i]) {
				stop()
			}
		})
	}
	running.Wait()
	if slices.ContainsFunc(errs, func(err error) bool { return err != nil && !cluster.IsInterruption(err) }) {
		for i, err := range errs {
			if cluster.IsInterruption(err) {
				errs[i] = nil
			}
		}
	}
	return errs
}

// deleteAfter gives, by id, the nodes that must be gone before it is deleted.
// Order carries through the nodes that have nothing to delete, such as hooks.
func deleteAfter(plan *artifact.Plan, g *graph) map[string][]string {
	next := map[string][]string{}
	for _, edge := range plan.Edges {
		if edge.From != artifact.InstanceID { // its children go because it does
			next[edge.From] = append(next[edge.From], edge.To)
		}
	}
	after := make(map[string][]string, len(next))
	for id := range next {
		seen := map[string]bool{}
		for open := slices.Clone(next[id]); len(open) > 0; open = open[1:] {
			later := g.byID[open[0]]
			if later == nil || seen[later.ID] {
				continue
			}
			seen[later.ID] = true
			if later.isListed() {
				after[id] = append(after[id], later.ID)
			}
			if !later.isListed() || len(later.Activation) > 0 || later.IsCollection() {
				open = append(open, next[later.ID]...)
			}
		}
		slices.Sort(after[id])
	}
	return after
}

// isListed reports whether the node's objects go in the inventory.
func (n *node) isListed() bool {
	return n.writes() || n.Operation == artifact.Observe || n.Operation == artifact.Share
}
