package kube

import (
	"fmt"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

// Widget is a namespaced custom kind that one test has to itself. It takes any
// spec and status, and no controller acts on it: [Client.SetStatus] plays that part.
type Widget struct {
	Group, APIVersion, Kind, Plural string
	// CRDName is the name of its CustomResourceDefinition, and CRD that object as YAML.
	CRDName, CRD string
}

// NewWidget makes up a kind without installing it.
func NewWidget() Widget {
	kind := cluster.Unique("Widget")
	return WidgetOf("testenv.typekro.io/v1", kind, strings.ToLower(kind)+"s")
}

// WidgetOf describes a stand-in for another project's kind, without installing it.
func WidgetOf(apiVersion, kind, plural string) Widget {
	group, version, _ := strings.Cut(apiVersion, "/")
	w := Widget{Group: group, APIVersion: apiVersion, Kind: kind, Plural: plural}
	w.CRDName = w.Plural + "." + w.Group
	w.CRD = fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec:
  group: %s
  names: {kind: %s, plural: %s}
  scope: Namespaced
  versions:
    - name: %s
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
`, w.CRDName, w.Group, w.Kind, w.Plural, version)
	return w
}

// InstallWidget makes up a kind, and has it served until the test ends.
func (k *Client) InstallWidget() Widget {
	k.t.Helper()
	w := NewWidget()
	k.applyForTest(w.CRD)
	k.AwaitCondition("CustomResourceDefinition", w.CRDName, "Established")
	k.Resource(w.Kind)
	return w
}
