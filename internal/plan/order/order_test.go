package order_test

import (
	"reflect"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestOrder(t *testing.T) {
	graph := order.New([]policy.Edge{
		{Kind: policy.OutputEdge, From: "c", To: "a", Output: "x"}, {Kind: policy.ReadyEdge, From: "c", To: "a"},
		{Kind: policy.OutputEdge, From: "d", To: "c"}, {Kind: policy.DeleteAfterEdge, From: "b", To: "a"},
	}, policy.Edge.OrdersCreation)
	sorted, loops := graph.Sort([]string{"a", "b", "c", "d"})
	if !reflect.DeepEqual(graph, order.Graph{"a": {"c"}, "c": {"d"}}) || !reflect.DeepEqual(sorted, []string{"d", "c", "a", "b"}) || loops != nil {
		t.Errorf("graph: %v, order: %v, loops: %v", graph, sorted, loops)
	}
	if got := graph.Ancestors("a"); !reflect.DeepEqual(got, map[string]bool{"c": true, "d": true}) {
		t.Errorf("ancestors: %v", got)
	}
	heritage := graph.Inherit(sorted, func(id string) []string { return []string{id} })
	if !heritage.Includes("a", "d") || heritage.Includes("d", "a") || heritage.Includes("a", "b") {
		t.Errorf("heritage: %v", heritage)
	}
}

func TestLoopsAreSpelledOut(t *testing.T) {
	_, loops := order.Graph{"a": {"b"}, "b": {"c"}, "c": {"b"}, "d": {"d"}}.Sort([]string{"a", "b", "c", "d"})
	if !reflect.DeepEqual(loops, [][]string{{"b", "c", "b"}, {"d", "d"}}) {
		t.Errorf("loops: %v", loops)
	}
}
