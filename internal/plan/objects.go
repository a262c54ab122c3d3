package plan

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// reservedKeyPrefixes start the labels and annotations that say who owns an object.
var reservedKeyPrefixes = []string{"typekro.io/", "kro.run/", "internal.kro.run/"}

// objectChecker checks what can be checked of an object without its kind's schema.
type objectChecker struct {
	*findings
	compositionScope policy.Scope
}

// normalize gives a node's object its final scope and namespace, and checks it. declared is as definedScopes gives it.
func (c objectChecker) normalize(node *Node, declared map[schema.GroupKind]policy.Scope) {
	node.updateIdentity()
	c.setScope(node, declared)
	c.dropNamespace(node)
	c.checkObject(node)
}

func (c objectChecker) setScope(node *Node, declared map[schema.GroupKind]policy.Scope) {
	kind := node.Identity.GroupKind()
	builtin, _ := kinds.Scope(kind)
	actual := cmp.Or(builtin, declared[kind])
	if stated := node.Identity.Scope; stated != "" && actual != "" && stated != actual {
		c.report(diag.Errorf(diag.InvalidArgument, "resource_scope is %s, but the scope of a %s is %s", stated, kind.Kind, actual).
			On(node.ID, "").At(node.Place).Fix("Remove resource_scope: it is for kinds that are unknown offline."))
	}
	node.Identity.Scope = cmp.Or(actual, node.Identity.Scope)
}

// dropNamespace removes the namespace of a cluster-scoped object, as the API server does.
func (c objectChecker) dropNamespace(node *Node) {
	namespace := node.Identity.Namespace
	if node.Identity.Scope != policy.Cluster || namespace == nil {
		return
	}
	if !namespace.Equal(expr.String("")) {
		c.report(diag.Warningf(diag.InvalidTemplate, "a %s is cluster-scoped, so its namespace is ignored", node.Identity.Kind).
			On(node.ID, "metadata.namespace").At(namespace.Place.Or(node.Place)).Fix("Remove metadata.namespace. That changes nothing in the cluster."))
	}
	node.Desired = node.Desired.WithPath(nil, "metadata", "namespace")
	node.updateIdentity()
}

// checkObject applies KRO's rules for an object's apiVersion, kind and metadata.
func (c objectChecker) checkObject(node *Node) {
	object := node.Desired
	invalid := func(path, message, remedy string) {
		place := object.Get(strings.Split(path, ".")...).Where().Or(object.Place).Or(node.Place)
		c.report(diag.Errorf(diag.InvalidTemplate, "%s", message).On(node.ID, path).At(place).Fix("%s", remedy))
	}
	metadata := object.Get("metadata")
	if object.IsUnknown() || object.Get("apiVersion").IsUnknown() || object.Get("kind").IsUnknown() || metadata.IsUnknown() {
		c.incomplete = true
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
	case identity.Scope == policy.Namespaced && identity.Namespace == nil && !selection && c.compositionScope == policy.Cluster:
		invalid("metadata.namespace", "the composition is cluster-scoped, so there is no namespace to fall back on", "Set metadata.namespace.")
	case identity.Scope == policy.Namespaced && mayOmit(identity.Namespace) && !selection && c.compositionScope == policy.Cluster:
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
func (c objectChecker) checkSelector(node *Node) {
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

func (c objectChecker) checkKind(node *Node) {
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

func (c objectChecker) checkReservedKeys(node *Node) {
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
