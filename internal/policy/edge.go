package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// EdgeKind tells data flow, ordering, ownership and deletion order apart.
type EdgeKind string

// The kinds of edge.
const (
	// OutputEdge is a reference. To waits for the data and for From's own
	// ready_when, and is inactive whenever From is.
	OutputEdge EdgeKind = "output"
	// ExistenceEdge makes To wait until From is written, if From is active.
	ExistenceEdge EdgeKind = "existence"
	// ReadyEdge makes To wait until From is ready, if From is active.
	ReadyEdge EdgeKind = "ready"
	// OwnershipEdge makes From the Kubernetes owner of To.
	OwnershipEdge EdgeKind = "ownership"
	// DeleteAfterEdge only orders deletion.
	DeleteAfterEdge EdgeKind = "delete-after"
)

// Edge joins two nodes. Whatever its kind, From is deleted only after To is gone.
type Edge struct {
	Kind     EdgeKind
	From, To string
	// Output is the path that an OutputEdge reads.
	Output string
}

// OrdersCreation reports whether To waits for From when they are written.
func (e Edge) OrdersCreation() bool { return e.Kind != DeleteAfterEdge }

// SpreadsInactivity reports whether To is inactive whenever From is.
func (e Edge) SpreadsInactivity() bool { return e.Kind == OutputEdge || e.Kind == OwnershipEdge }

// SortedEdges returns edges in canonical order, without repeats.
func SortedEdges(edges []Edge) []Edge {
	sorted := append([]Edge{}, edges...)
	slices.SortFunc(sorted, func(a, b Edge) int {
		return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.From, b.From), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Output, b.Output))
	})
	return slices.Compact(sorted)
}

// jsonEndNames holds what From and To are called in JSON.
var jsonEndNames = map[EdgeKind]struct{ from, to string }{
	OutputEdge:      {"producer", "consumer"},
	ExistenceEdge:   {"prerequisite", "dependent"},
	ReadyEdge:       {"prerequisite", "dependent"},
	OwnershipEdge:   {"owner", "child"},
	DeleteAfterEdge: {"resource", "blocker"},
}

func (e Edge) fields() map[string]string {
	names := jsonEndNames[e.Kind]
	fields := map[string]string{"kind": string(e.Kind), names.from: e.From, names.to: e.To}
	if e.Kind == OutputEdge {
		fields["output"] = e.Output
	}
	return fields
}

// MarshalJSON names From and To by their roles in this kind of edge, such as "producer" and "consumer".
func (e Edge) MarshalJSON() ([]byte, error) { return json.Marshal(e.fields()) }

// UnmarshalJSON accepts only what MarshalJSON writes.
func (e *Edge) UnmarshalJSON(data []byte) error {
	var fields map[string]string
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	kind := EdgeKind(fields["kind"])
	names, known := jsonEndNames[kind]
	*e = Edge{Kind: kind, From: fields[names.from], To: fields[names.to], Output: fields["output"]}
	if !known || !maps.Equal(fields, e.fields()) {
		return fmt.Errorf("malformed edge %s", data)
	}
	return nil
}

// ValidateGraph checks that ids are distinct, and that each edge that orders
// creation runs from an earlier one to a later one.
func ValidateGraph(ids []string, edges []Edge) error {
	position := make(map[string]int, len(ids))
	for i, id := range ids {
		if position[id] != 0 || id == "" {
			return fmt.Errorf("the id %q is empty or repeated", id)
		}
		position[id] = i + 1
	}
	for _, edge := range edges {
		from, to := position[edge.From], position[edge.To]
		if from == 0 || to == 0 || from >= to && edge.OrdersCreation() {
			return fmt.Errorf("the edge from %q to %q does not run forward between two nodes", edge.From, edge.To)
		}
	}
	return nil
}
