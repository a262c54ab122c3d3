package prune

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/implied"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// stage is the objects of one node, which are deleted together.
type stage struct {
	stageKey
	tasks []*task
	// after holds the stages that must be settled first.
	after []*stage

	over    chan struct{}
	settled bool
}

type stageKey struct {
	node string
	kind schema.GroupKind
	role artifact.Role
	// holdsInventory is set for the Namespace that holds the inventory.
	holdsInventory bool
}

// stagesOf orders the tasks: by what Kubernetes and KRO need, and by DeleteAfter.
func stagesOf(tasks []*task, inventoryNamespace artifact.Key) []*stage {
	stages := group(tasks, inventoryNamespace)
	index := indexStages(stages)
	needed := map[*stage][]*stage{}
	for _, s := range stages {
		needed[s] = index.mustPrecede(s)
		s.after = slices.Concat(needed[s], index.askedToPrecede(s))
	}
	// An inventory can hold edges of two revisions, which together may form a
	// loop. Within a loop only the needed order counts.
	loop := components(stages)
	for _, s := range stages {
		asked := s.after[len(needed[s]):]
		s.after = slices.Concat(needed[s], slices.DeleteFunc(asked, func(other *stage) bool { return loop[other] == loop[s] }))
	}
	addImpliedOrder(stages)
	return stages
}

// addImpliedOrder keeps what an object looks up until that object is gone. It goes by the
// live objects, so it needs nothing of the inventory. KRO orders its own children.
func addImpliedOrder(stages []*stage) {
	if len(stages) < 2 {
		return
	}
	ids, byID := map[*stage]string{}, map[string]*stage{}
	for i, s := range stages {
		ids[s], byID[strconv.Itoa(i)] = strconv.Itoa(i), s
	}
	var live []implied.Live
	var given []policy.Edge
	for _, s := range stages {
		for _, earlier := range s.after {
			given = append(given, policy.Edge{Kind: policy.DeleteAfterEdge, From: ids[s], To: ids[earlier]})
		}
		for _, t := range s.tasks {
			if t.live != nil && !t.WrittenByKRO() {
				live = append(live, implied.Live{ID: ids[s], Object: t.live})
			}
		}
	}
	for _, edge := range implied.DeletionEdges(live, given) {
		byID[edge.From].after = append(byID[edge.From].after, byID[edge.To])
	}
}

func group(tasks []*task, inventoryNamespace artifact.Key) []*stage {
	var stages []*stage
	byKey := map[stageKey]*stage{}
	for _, t := range tasks {
		key := stageKey{node: t.Node, kind: t.GroupKind(), role: t.Role}
		key.holdsInventory = t.Key() == inventoryNamespace && t.Role != artifact.RoleGraphChild
		if byKey[key] == nil {
			byKey[key] = &stage{stageKey: key, over: make(chan struct{})}
			stages = append(stages, byKey[key])
		}
		byKey[key].tasks = append(byKey[key].tasks, t)
	}
	return stages
}

type stageIndex struct {
	all         []*stage
	byNode      map[string][]*stage
	byNamespace map[string][]*stage
	byGroup     map[string][]*stage
	byRole      map[artifact.Role][]*stage
}

func indexStages(stages []*stage) stageIndex {
	index := stageIndex{
		all: stages, byNode: map[string][]*stage{}, byNamespace: map[string][]*stage{},
		byGroup: map[string][]*stage{}, byRole: map[artifact.Role][]*stage{},
	}
	for _, s := range stages {
		index.byNode[s.node] = append(index.byNode[s.node], s)
		index.byGroup[s.kind.Group] = append(index.byGroup[s.kind.Group], s)
		index.byRole[s.role] = append(index.byRole[s.role], s)
		for _, namespace := range s.distinct(func(t *task) []string { return []string{t.Namespace} }) {
			index.byNamespace[namespace] = append(index.byNamespace[namespace], s)
		}
	}
	return index
}

func (s *stage) distinct(of func(*task) []string) []string {
	var values []string
	for _, t := range s.tasks {
		values = append(values, of(t)...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// mustPrecede gives the stages that go before s whatever the edges say. They
// are all of a lower rank, so these alone form no loop.
func (x stageIndex) mustPrecede(s *stage) []*stage {
	kro := slices.Concat(x.byRole[artifact.RoleInstance], x.byRole[artifact.RoleGraphChild])
	var earlier []*stage
	switch {
	case s.holdsInventory:
		// It takes the inventory with it, which a retry needs until the very end.
		earlier = slices.Clone(x.all)
	case s.kind == kinds.Namespace:
		earlier = kro
		for _, t := range s.tasks {
			earlier = append(earlier, x.byNamespace[t.Name]...)
		}
	case s.kind == kinds.CRD:
		earlier = slices.Clone(x.byGroup[kinds.RGD.Group])
		for _, t := range s.tasks {
			_, group, _ := strings.Cut(t.Name, ".")
			earlier = append(earlier, x.byGroup[group]...)
		}
	case s.kind == kinds.RGD:
		earlier = kro
		for _, t := range s.tasks {
			earlier = append(earlier, x.byGroup[artifact.InstanceKind(t.live).Group]...)
		}
	case s.role == artifact.RolePinnedSecrets:
		earlier = kro
	case s.role == artifact.RolePublication:
		// While instances keep the RGD, their owners need this to plan their deletion.
		earlier = slices.Clone(x.byNode[artifact.GraphID])
	}
	if s.role == artifact.RoleGraphChild {
		earlier = kro
	}
	return slices.DeleteFunc(earlier, func(other *stage) bool { return other.rank() >= s.rank() })
}

func (s *stage) rank() int {
	return slices.Index([]bool{
		s.role == artifact.RoleInstance,
		s.role == artifact.RoleGraphChild,
		s.role != artifact.RolePinnedSecrets && s.role != artifact.RolePublication && s.kind != kinds.RGD && s.kind != kinds.CRD && s.kind != kinds.Namespace,
		s.role == artifact.RolePinnedSecrets,
		s.kind == kinds.RGD,
		s.role == artifact.RolePublication,
		s.kind == kinds.CRD,
		!s.holdsInventory,
		s.holdsInventory,
	}, true)
}

func (x stageIndex) askedToPrecede(s *stage) []*stage {
	var earlier []*stage
	for _, node := range s.distinct(func(t *task) []string { return t.DeleteAfter }) {
		earlier = append(earlier, x.byNode[node]...)
	}
	// The inventory's Namespace is last in any case, and KRO's children go only after their instance.
	return slices.DeleteFunc(earlier, func(other *stage) bool {
		return other.holdsInventory || (s.role == artifact.RoleInstance && other.role == artifact.RoleGraphChild)
	})
}

// components numbers the stages so that those on a common loop share a number
// (Tarjan's algorithm).
func components(stages []*stage) map[*stage]int {
	component, found := map[*stage]int{}, map[*stage]int{}
	var open []*stage
	var visit func(*stage) int
	visit = func(s *stage) int {
		found[s] = len(found) + 1
		lowest, depth := found[s], len(open)
		open = append(open, s)
		for _, next := range s.after {
			if found[next] == 0 {
				lowest = min(lowest, visit(next))
			} else if component[next] == 0 {
				lowest = min(lowest, found[next])
			}
		}
		if lowest == found[s] {
			for _, member := range open[depth:] {
				component[member] = lowest
			}
			open = open[:depth]
		}
		return lowest
	}
	for _, s := range stages {
		if found[s] == 0 {
			visit(s)
		}
	}
	return component
}
