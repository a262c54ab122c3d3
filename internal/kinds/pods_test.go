package kinds

import (
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func TestPodTemplatePathsFindEveryPodSpec(t *testing.T) {
	for gvk := range goTypes() {
		want, isWorkload := findPodSpec(Schema(gvk), nil)
		podSpec, podMetadata, ok := PodTemplatePaths(gvk.GroupKind())
		if ok != isWorkload || podSpec.String() != want.String() {
			t.Errorf("%s: got %q, %v; want %q, %v", gvk, podSpec, ok, want, isWorkload)
		} else if ok && podMetadata.String() != want[:len(want)-1].Key("metadata").String() {
			t.Errorf("%s: the metadata is at %s, and the spec at %s", gvk, podMetadata, podSpec)
		}
	}
}

func findPodSpec(s *spec.Schema, at expr.Path) (expr.Path, bool) {
	if _, ok := s.Properties["initContainers"]; ok {
		return at, true
	}
	for name, property := range s.Properties {
		if path, ok := findPodSpec(&property, at.Key(name)); ok {
			return path, true
		}
	}
	return nil, false
}
