package changes

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// IsNamed reports whether a previewed identity is the object's own, and not an expression over live data.
func IsNamed(ref artifact.Ref) bool {
	return ref.Name != "" && !strings.Contains(ref.Namespace+ref.Name, "${")
}

// keyOf gives every object a namespace, as a preview cannot tell the scope of a
// custom kind. Names are compared in the form to which Terraform normalizes them.
func keyOf(ref artifact.Ref, namespace string) artifact.Key {
	key := ref.Key()
	key.Namespace, key.Name = cmp.Or(key.Namespace, namespace), norm.NFC.String(key.Name)
	return key
}

// index finds the previewed object that stands for an object in the cluster.
type index struct {
	namespace string
	// named holds the namespaces of each kind and name.
	named map[artifact.Key][]string
	// unnamed holds the kinds of which a node has objects that only the cluster can name.
	unnamed map[nodeKind]bool
}

type nodeKind struct{ node, group, kind string }

func newIndex(namespace string) *index {
	return &index{namespace: namespace, named: map[artifact.Key][]string{}, unnamed: map[nodeKind]bool{}}
}

func (x *index) add(node string, previewed artifact.Ref) {
	key := keyOf(previewed, x.namespace)
	if !IsNamed(previewed) {
		x.unnamed[nodeKind{node, key.Group, key.Kind}] = true
		return
	}
	namespace := key.Namespace
	key.Namespace = ""
	x.named[key] = append(x.named[key], namespace)
}

func (x *index) has(node string, live artifact.Ref) bool {
	key := keyOf(live, "")
	key.Namespace = ""
	inNamespace := func(namespace string) bool {
		return namespace == live.Namespace || namespace == "" || live.Namespace == ""
	}
	return slices.ContainsFunc(x.named[key], inNamespace) || x.unnamed[nodeKind{node, key.Group, key.Kind}]
}

// Unplanned returns the objects of an inventory that the snapshot does not account for.
func (s Snapshot) Unplanned(listed []artifact.Listed) []artifact.Listed {
	known := newIndex(s.Namespace)
	for _, object := range s.Objects {
		known.add(object.Node, object.Ref)
	}
	return slices.DeleteFunc(slices.Clone(listed), func(object artifact.Listed) bool {
		return !object.Leftover && known.has(object.Node, object.Ref)
	})
}

// singletonOf returns the node of the singleton that a node is inside, if it is.
func singletonOf(node string) (string, bool) {
	singleton, _, inside := strings.Cut(node, artifact.SingletonKey("", ""))
	return singleton, inside
}
