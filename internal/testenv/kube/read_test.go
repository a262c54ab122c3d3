package kube

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestANullListCanBeFiltered(t *testing.T) {
	t.Parallel()
	crd := &Object{&unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": nil}}}, t}
	crd.MustHave(`.status.conditions[?(@.type=="Established")].status`, "")
}
