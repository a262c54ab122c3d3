package kinds

import (
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// CompleteCustomSchema adds to a CRD's schema the fields that every object has, at the
// root and in each embedded resource, as the server does when it publishes the schema.
func CompleteCustomSchema(s *spec.Schema) { completeResources(s, true) }

func completeResources(s *spec.Schema, isRoot bool) {
	for name, property := range s.Properties {
		completeResources(&property, false)
		s.Properties[name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		completeResources(s.Items.Schema, false)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		completeResources(s.AdditionalProperties.Schema, false)
	}
	if embedded, _ := s.Extensions.GetBool("x-kubernetes-embedded-resource"); embedded || isRoot {
		anyObject := Schema(Secret.WithVersion("v1"))
		for _, name := range []string{"apiVersion", "kind", "metadata"} {
			s.SetProperty(name, anyObject.Properties[name])
		}
	}
}
