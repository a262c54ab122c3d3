package implied

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// object is a live object, or the template of a node.
type object struct {
	id   string
	kind schema.GroupKind
	*expr.Value
}

// podSpec returns a workload's Pod spec, or nil.
func (o object) podSpec() *expr.Value {
	path, _, isWorkload := kinds.PodTemplatePaths(o.kind)
	if !isWorkload {
		return nil
	}
	return first(o.Value, path.String())
}

func (o object) podLabels() *expr.Value {
	_, path, _ := kinds.PodTemplatePaths(o.kind)
	return first(o.Value, path.Key("labels").String())
}

func (o object) isCustom() bool {
	_, builtIn := kinds.Scope(o.kind)
	return !builtIn
}

// resource guesses the plural by which quotas and webhooks name a built-in kind.
func (o object) resource() string {
	plural, _ := meta.UnsafeGuessKindToResource(o.kind.WithVersion(""))
	return plural.Resource
}

// all returns the values at a dotted path, in which * stands for each item of a
// list. An expression on the way stands for whatever may be below it.
func all(v *expr.Value, path string) []*expr.Value {
	if v.IsNull() {
		return nil
	}
	if path == "" || v.IsComputed() || v.IsUnknown() {
		return []*expr.Value{v}
	}
	key, rest, _ := strings.Cut(path, ".")
	if key != "*" {
		return all(v.Get(key), rest)
	}
	var found []*expr.Value
	for _, item := range v.Items {
		found = append(found, all(item, rest)...)
	}
	return found
}

func first(v *expr.Value, path string) *expr.Value {
	if found := all(v, path); len(found) > 0 {
		return found[0]
	}
	return nil
}

func text(v *expr.Value, path string) string {
	literal, _ := first(v, path).Text()
	return literal
}

// lists reports whether the list at a path holds one of the texts.
func lists(v *expr.Value, path string, texts ...string) bool {
	return slices.ContainsFunc(all(v, path+".*"), func(item *expr.Value) bool {
		literal, isText := item.Text()
		return isText && slices.Contains(texts, literal)
	})
}

// pattern is what is known of a text before its expressions are computed.
type pattern struct {
	prefix, suffix string
	exact          bool
}

func (p pattern) overlaps(other pattern) bool {
	switch {
	case p.exact && other.exact:
		return p == other
	case other.exact:
		return other.overlaps(p)
	case p.exact:
		return strings.HasPrefix(p.prefix, other.prefix) && strings.HasSuffix(p.suffix, other.suffix)
	}
	return (strings.HasPrefix(p.prefix, other.prefix) || strings.HasPrefix(other.prefix, p.prefix)) &&
		(strings.HasSuffix(p.suffix, other.suffix) || strings.HasSuffix(other.suffix, p.suffix))
}

// set holds the objects to be ordered.
type set struct {
	// defaultNamespace is that of an object that names none.
	defaultNamespace *expr.Value
	objects          []object
	byID             map[string]object
	byKind           map[schema.GroupKind][]object
	// byName has the objects whose name is computed under the empty name.
	byName map[kindAndName][]object
}

type kindAndName struct {
	kind schema.GroupKind
	name string
}

func newSet(defaultNamespace *expr.Value) *set {
	return &set{defaultNamespace: defaultNamespace, byID: map[string]object{}, byKind: map[schema.GroupKind][]object{}, byName: map[kindAndName][]object{}}
}

func (s *set) add(id string, value *expr.Value) {
	o := object{id, policy.IdentityOf(value, "").GroupKind(), value}
	key := kindAndName{o.kind, text(value, "metadata.name")}
	s.objects, s.byID[id] = append(s.objects, o), o
	s.byKind[o.kind], s.byName[key] = append(s.byKind[o.kind], o), append(s.byName[key], o)
}

// where returns the objects that pass a test.
func (s *set) where(test func(object) bool) []object {
	return slices.DeleteFunc(slices.Clone(s.objects), func(o object) bool { return !test(o) })
}

func (s *set) patternOf(v *expr.Value) pattern {
	// A plain reference to another node's metadata stands for what that node has there.
	if reference, plain := v.AsReference(); plain && len(reference.Path) == 2 && reference.Path[0].Key == "metadata" {
		if read := s.byID[reference.Root].Get("metadata", reference.Path[1].Key); read != nil {
			v = read
		}
	}
	if literal, isText := v.Text(); isText {
		return pattern{literal, literal, true}
	}
	var p pattern
	if v.Is(expr.TemplateKind) {
		p.prefix, _ = v.Items[0].Text()
		p.suffix, _ = v.Items[len(v.Items)-1].Text()
	}
	return p
}

// mayEqual is false if either value is absent.
func (s *set) mayEqual(a, b *expr.Value) bool {
	return a != nil && b != nil && s.patternOf(a).overlaps(s.patternOf(b))
}

func (s *set) namespaceOf(o object) *expr.Value {
	return policy.Identity{Namespace: first(o.Value, "metadata.namespace")}.NamespaceOr(s.defaultNamespace)
}

func (s *set) shareNamespace(a, b object) bool { return s.mayEqual(s.namespaceOf(a), s.namespaceOf(b)) }

// named returns the objects of a kind that may have one of the names. The namespace counts if the kind has one.
func (s *set) named(kind schema.GroupKind, namespace *expr.Value, names ...*expr.Value) []object {
	scope, _ := kinds.Scope(kind)
	var found []object
	for _, name := range names {
		candidates := s.byKind[kind]
		if p := s.patternOf(name); p.exact {
			candidates = slices.Concat(s.byName[kindAndName{kind, p.prefix}], s.byName[kindAndName{kind, ""}])
		}
		for _, o := range candidates {
			if s.mayEqual(name, first(o.Value, "metadata.name")) && (scope != policy.Namespaced || s.mayEqual(namespace, s.namespaceOf(o))) {
				found = append(found, o)
			}
		}
	}
	return found
}

// maySelect reports whether labels may have all that a plain selector asks for. An empty one selects nothing.
func (s *set) maySelect(selector, labels *expr.Value) bool {
	if selector.IsNull() || labels.IsNull() {
		return false
	}
	if selector.IsComputed() || labels.IsComputed() {
		return true
	}
	keys := selector.Keys()
	return len(keys) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return !s.mayEqual(selector.Get(key), labels.Get(key)) })
}
