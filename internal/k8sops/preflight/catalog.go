package preflight

import (
	"context"
	"fmt"
	"slices"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// catalog holds the kinds of one graph, as they will be when KRO compiles it.
type catalog struct {
	schemas map[schema.GroupVersionKind]*spec.Schema
	mapper  *meta.DefaultRESTMapper
	// incomplete says that the schema of some kind is not to be had.
	incomplete bool
}

// ResolveSchema is for KRO's builder.
func (c *catalog) ResolveSchema(kind schema.GroupVersionKind) (*spec.Schema, error) {
	if found := c.schemas[kind]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("there is no schema for %s", kind)
}

func (c *catalog) add(kind schema.GroupVersionKind, namespaced bool, published *spec.Schema) {
	scope := meta.RESTScopeRoot
	if namespaced {
		scope = meta.RESTScopeNamespace
	}
	c.schemas[kind] = published
	c.mapper.Add(kind, scope)
}

// catalogOf also reports each node whose kind neither the cluster nor a prerequisite has.
func (c *Checker) catalogOf(ctx context.Context, d Definition) (*catalog, diag.List, error) {
	known := &catalog{schemas: map[schema.GroupVersionKind]*spec.Schema{}, mapper: meta.NewDefaultRESTMapper(nil)}
	for _, prerequisite := range d.Prerequisites {
		known.addPrerequisite(prerequisite)
	}
	for i, rgd := range d.Singletons {
		if !uses(d.RGD, artifact.InstanceKind(rgd)) {
			continue
		}
		// What is wrong with it is reported when its own turn comes.
		singleton, _, err := c.compile(ctx, Definition{RGD: rgd, Prerequisites: d.Prerequisites, Singletons: d.Singletons[:i]})
		if err != nil || singleton == nil {
			return &catalog{incomplete: true}, nil, err
		}
		known.addCRD(singleton.crd())
	}
	var missing diag.List
	for _, resource := range resourcesOf(d.RGD) {
		ref := artifact.RefOf(object(resource, "template"))
		if ref.Kind == "" {
			ref = artifact.RefOf(object(resource, "externalRef"))
		}
		if ref.Kind == "" || known.schemas[ref.GroupVersionKind()] != nil {
			continue
		}
		served, err := c.client.Resolve(ctx, ref.APIVersion, ref.Kind)
		if cluster.Is(err, cluster.KindNotServed) {
			missing.Add(diag.Errorf(diag.KindMissing, "the cluster does not serve %s in %s", ref.Kind, ref.APIVersion).On(cluster.Text(resource, "id"), "").Fix(InstallKind))
			continue
		} else if err != nil {
			return nil, nil, err
		}
		published, err := c.client.Schema(ctx, ref.APIVersion, ref.Kind)
		switch {
		case cluster.Is(err, cluster.Forbidden, cluster.Unavailable):
			known.incomplete = true
		case err != nil:
			return nil, nil, err
		default:
			known.add(ref.GroupVersionKind(), served.Namespaced, published)
		}
	}
	return known, missing, nil
}

// uses reports whether a graph reads an object of the kind.
func uses(rgd cluster.Object, kind schema.GroupVersionKind) bool {
	return slices.ContainsFunc(resourcesOf(rgd), func(resource any) bool {
		return artifact.RefOf(object(resource, "externalRef")).GroupVersionKind() == kind
	})
}

// InstallKind is the remedy for a graph with a kind that is not served.
const InstallKind = "KRO needs every kind of a graph to be installed, even one that is switched off. " +
	"Put its CustomResourceDefinition in prerequisites, or have the composition depend on what installs it."

func (c *catalog) addPrerequisite(prerequisite cluster.Object) {
	if !kinds.IsCRD(artifact.RefOf(prerequisite).GroupKind()) {
		return
	}
	// A malformed one is the API server's to refuse, in its own words.
	var crd extv1.CustomResourceDefinition
	if !expr.IsConcrete(prerequisite["spec"]) || convert(prerequisite["spec"], &crd.Spec) != nil {
		c.incomplete = true
		return
	}
	c.addCRD(&crd)
}

func (c *catalog) addCRD(crd *extv1.CustomResourceDefinition) {
	for _, version := range crd.Spec.Versions {
		var published spec.Schema
		if version.Served && version.Schema != nil && convert(version.Schema.OpenAPIV3Schema, &published) == nil {
			kinds.CompleteCustomSchema(&published)
			kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
			c.add(kind, crd.Spec.Scope == extv1.NamespaceScoped, &published)
		}
	}
}
