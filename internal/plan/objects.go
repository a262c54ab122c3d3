package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// maxIterators is KRO's limit on the dimensions of a collection.
const maxIterators = 10

// reservedKeyPrefixes start the labels and annotations that say who owns an object.
var reservedKeyPrefixes = []string{"typekro.io/", "kro.run/", "internal.kro.run/"}

// DefinedKind returns the kind that a CustomResourceDefinition defines, and its scope.
func DefinedKind(crd *expr.Value) (schema.GroupKind, policy.Scope, bool) {
	group, _ := crd.Get("spec", "group").Text()
	kind, _ := crd.Get("spec", "names", "kind").Text()
	scope, _ := crd.Get("spec", "scope").Text()
	return schema.GroupKind{Group: group, Kind: kind}, policy.Scope(strings.ToLower(scope)), kind != "" && kinds.IsCRD(typeOf(crd).GroupKind())
}

// declaredScopes holds the scopes of the kinds that the composition itself defines.
func (c *capturing) declaredScopes() map[schema.GroupKind]policy.Scope {
	objects := slices.Clone(c.prerequisites)
	for _, node := range c.Nodes {
		objects = append(objects, node.Desired)
	}
	scopes := map[schema.GroupKind]policy.Scope{}
	for _, object := range objects {
		if kind, scope, ok := DefinedKind(object); ok && policy.Valid(scope) {
			scopes[kind] = scope
		}
	}
	return scopes
}

func (c *capturing) settleScope(node *Node, declared map[schema.GroupKind]policy.Scope) {
	kind := node.Identity.GroupKind()
	builtin, _ := kinds.Scope(kind)
	actual := cmp.Or(builtin, declared[kind])
	if stated := node.Identity.Scope; stated != "" && actual != "" && stated != actual {
		c.report(diag.Errorf(diag.InvalidArgument, "resource_scope is %s, but the scope of a %s is %s", stated, kind.Kind, actual).
			On(node.ID, "").At(node.Place).Fix("Remove resource_scope: it is for kinds that are unknown offline."))
	}
	node.Identity.Scope = cmp.Or(actual, node.Identity.Scope)
}

// checkObject applies the rules that KRO has for the outline of an object.
func (c *capturing) checkObject(node *Node) {
	object := node.Desired
	invalid := func(path, message, remedy string) {
		place := object.Get(strings.Split(path, ".")...).Where().Or(object.Place).Or(node.Place)
		c.report(diag.Errorf(diag.InvalidTemplate, "%s", message).On(node.ID, path).At(place).Fix("%s", remedy))
	}
	metadata := object.Get("metadata")
	if object.IsUnknown() || object.Get("apiVersion").IsUnknown() || object.Get("kind").IsUnknown() || metadata.IsUnknown() {
		c.open = true
		return
	}
	for _, key := range []string{"apiVersion", "kind"} {
		if text, _ := object.Get(key).Text(); text == "" {
			invalid(key, "the object needs a literal "+key, "Set it to a text with no expression in it.")
			return
		}
	}
	if !metadata.Is(expr.ObjectKind) {
		invalid("metadata", "the object needs metadata, written as a map", `Write metadata = { name = ... }. Its fields may be expressions.`)
		return
	}
	identity, selection := node.Identity, node.Selector() != nil
	switch {
	case selection && identity.Name != nil:
		invalid("metadata", "an external_ref has a name or a selector, not both", "Remove one of them.")
	case !selection && (identity.Name == nil || identity.Name.Equal(expr.String(""))):
		invalid("metadata.name", "the object has no name", "Set metadata.name. A generated name could not be found again.")
	case identity.Scope == policy.Namespaced && identity.Namespace == nil && !selection && c.Identity.Scope == policy.Cluster:
		invalid("metadata.namespace", "the composition is cluster-scoped, so there is no namespace to fall back on", "Set metadata.namespace.")
	case identity.Scope == policy.Namespaced && mayOmit(identity.Namespace) && !selection && c.Identity.Scope == policy.Cluster:
		invalid("metadata.namespace", "the namespace may be left out, and a cluster-scoped composition has no namespace to fall back on",
			"Make it a value in every case, with a required field or a default.")
	}
	if selection {
		c.checkSelector(node)
	}
	c.checkKind(node)
	c.checkReservedKeys(node)
	if status := object.Get("status"); len(status.Keys()) > 0 && node.Kind == ResourceNode && !kinds.IsCRD(identity.GroupKind()) && kinds.Schema(identity.GroupVersionKind()) != nil {
		c.report(diag.Warningf(diag.UnknownField, "the API server ignores the status of a %s that is written", identity.Kind).
			On(node.ID, "status").At(status.Place).Fix("Remove it."))
	}
}

// checkSelector refuses what a label selector cannot say: read without it, the
// selector would match more, and perhaps every object of the cluster.
func (c *capturing) checkSelector(node *Node) {
	check := func(object *expr.Value, at expr.Path, remedy string, allowed ...string) {
		if object.Is(expr.LiteralKind) || object.Is(expr.ListKind) || object.Is(expr.TemplateKind) {
			c.report(diag.Errorf(diag.InvalidTemplate, "this part of a selector is an object, not %s", object.TypeName()).
				On(node.ID, at.String()).At(object.Place).Fix("%s", remedy))
		}
		for _, key := range object.Keys() {
			if slices.Contains(allowed, key) {
				continue
			}
			problem := diag.Errorf(diag.InvalidTemplate, "a selector has no key %q here", key).On(node.ID, at.Key(key).String()).At(object.Get(key).Place)
			c.report(problem.Fix("%s", remedy).Suggest(key, allowed))
		}
	}
	selector, at := node.Selector(), expr.Keys("metadata", "selector")
	check(selector, at, "Write { matchLabels = { KEY = VALUE } }, or use matchExpressions.", "matchLabels", "matchExpressions")
	if tests := selector.Get("matchExpressions"); tests.Is(expr.ListKind) {
		for i, test := range tests.Items {
			check(test, at.Key("matchExpressions").Index(i), "Write { key = ..., operator = ..., values = [...] }.", "key", "operator", "values")
		}
	}
}

func mayOmit(value *expr.Value) bool {
	return value.Is(expr.ExpressionKind) && value.Expression.Term().Calls("omit")
}

func (c *capturing) checkKind(node *Node) {
	identity := node.Identity
	place := node.Desired.Get("kind").Place
	if _, err := schema.ParseGroupVersion(identity.APIVersion); err != nil {
		c.report(diag.Errorf(diag.InvalidTemplate, "%q is not an apiVersion", identity.APIVersion).On(node.ID, "apiVersion").At(place).
			Fix("Write GROUP/VERSION, such as apps/v1, or v1 for the core group."))
	} else if len(validation.IsDNS1035Label(strings.ToLower(identity.Kind))) > 0 {
		c.report(diag.Errorf(diag.InvalidTemplate, "%q is not a kind", identity.Kind).On(node.ID, "kind").At(place).Fix("Use ASCII letters and digits."))
	} else if near, ok := kinds.Suggest(identity.APIVersion, identity.Kind); ok && kinds.Schema(identity.GroupVersionKind()) == nil {
		c.report(diag.Warningf(diag.UnknownKind, "%s has no kind %q", identity.APIVersion, identity.Kind).On(node.ID, "kind").At(place).
			Fix("Did you mean %s in %s?", near.Kind, near.GroupVersion()))
	}
}

func (c *capturing) checkReservedKeys(node *Node) {
	for _, field := range []string{"labels", "annotations"} {
		entries := node.Desired.Get("metadata", field)
		for _, key := range entries.Keys() {
			if isReservedKey(key) {
				c.report(reservedKey(diag.InvalidTemplate, key).On(node.ID, expr.Keys("metadata", field, key).String()).At(entries.Get(key).Place))
			}
		}
	}
}

func isReservedKey(key string) bool {
	return slices.ContainsFunc(reservedKeyPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func reservedKey(code diag.Code, key string) diag.Diagnostic {
	return diag.Errorf(code, "the key %q is reserved for ownership labels and annotations", key).Fix("Remove it, or use a prefix of your own.")
}

func (c *capturing) checkIterators(node *Node, nodes map[string]*Node) {
	if len(node.Iteration) > maxIterators {
		c.report(diag.Errorf(diag.LimitExceeded, "for_each has %d dimensions, and the limit is %d", len(node.Iteration), maxIterators).
			On(node.ID, "").At(node.Place).Fix("Iterate over one list of objects."))
	}
	naming := expr.List(node.Identity.Name, node.Identity.Namespace)
	for i, iterator := range node.Iteration {
		place := iterator.List.Where().Or(node.Place)
		_, isEntry := c.groups[iterator.Name]
		switch {
		case !c.checkID(iterator.Name, "iterator", place):
		case isEntry || nodes[iterator.Name] != nil || (policy.Intent{Iteration: node.Iteration[:i]}).IsIterator(iterator.Name):
			c.report(diag.Errorf(diag.InvalidID, "the iterator %q has the name of a resource or of another iterator", iterator.Name).
				On(node.ID, "").At(place).Fix("Rename it."))
		case !slices.Contains(naming.Roots(), iterator.Name) && !naming.HasUnknown() && node.Identity.Name != nil:
			unused := fmt.Sprintf("the iterator %q", iterator.Name)
			if strings.HasPrefix(iterator.Name, expr.EachKey) {
				unused = "each.key or each.value"
			}
			c.report(diag.Errorf(diag.InvalidTemplate, "the object's name does not use %s, so all items would be one object", unused).
				On(node.ID, "metadata.name").At(node.Identity.Name.Where().Or(place)).Fix("Use it in metadata.name or metadata.namespace."))
		}
	}
}
