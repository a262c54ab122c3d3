package cure

import (
	"context"
	"reflect"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// widensSchema reports whether a change gives the object's kind a schema that may accept it.
func (c *Changes) widensSchema(ctx context.Context, candidate change, object cluster.Object) bool {
	gvk := artifact.RefOf(object).GroupVersionKind()
	spec := candidate.template.Get("spec")
	if _, builtIn := kinds.Scope(gvk.GroupKind()); builtIn || spec == nil {
		return false
	}
	if candidate.kind == kinds.RGD {
		return mayBe(spec.Get("schema", "kind"), gvk.Kind) // only KRO can tell what it makes of that
	}
	if candidate.kind != kinds.CRD || !mayBe(spec.Get("group"), gvk.Group) || !mayBe(spec.Get("names", "kind"), gvk.Kind) {
		return false
	}
	crd, _ := candidate.template.JSON().(cluster.Object)
	if !expr.IsConcrete(crd) {
		return true
	}
	wanted := schemaOf(crd, gvk.Version)
	if wanted == nil || !c.Applying && c.isLive(ctx, crd, gvk.Version, wanted) {
		return false
	}
	custom, err := kinds.NewCustomSchema(wanted)
	return err == nil && custom.Accepts(object)
}

// isLive reports whether the server has this schema already. Then it was what refused the object.
func (c *Changes) isLive(ctx context.Context, crd cluster.Object, version string, wanted *extv1.JSONSchemaProps) bool {
	live, err := c.Client.Get(ctx, artifact.RefOf(crd))
	return err == nil && reflect.DeepEqual(schemaOf(live, version), wanted)
}

func schemaOf(crd cluster.Object, version string) *extv1.JSONSchemaProps {
	var typed extv1.CustomResourceDefinition
	if runtime.DefaultUnstructuredConverter.FromUnstructured(crd, &typed) != nil {
		return nil
	}
	for _, served := range typed.Spec.Versions {
		if served.Name == version && served.Schema != nil {
			return served.Schema.OpenAPIV3Schema
		}
	}
	return nil
}
