package k8sops

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// rendering is a resource with its expressions computed.
type rendering struct {
	inactive bool
	// open says that a placeholder keeps it from being known whether the
	// resource exists, or how often.
	open    bool
	objects []cluster.Object
}

// render computes template, which is the resource's Desired or a part of it.
func render(resource *artifact.Resource, template *expr.Value, scope expr.Scope, target policy.Target) (rendering, error) {
	active, err := expr.All(resource.Activation, scope)
	if err != nil || active == false {
		return rendering{inactive: err == nil}, err
	}
	expansion, err := expr.Expand(resource.Iteration, scope, policy.MaxCollection(target))
	out := rendering{open: active != true || expansion.Blocked != nil}
	if err != nil || template == nil {
		return out, err
	}
	var budget expr.Budget
	for _, item := range expansion.Scopes {
		tree, err := budget.Eval(template, item)
		if err != nil {
			return rendering{}, withheld(err, resource)
		}
		object, isObject := tree.(cluster.Object)
		if out.open = out.open || !isObject; isObject {
			out.objects = append(out.objects, object)
		}
	}
	return out, nil
}

// withheld drops the cause of a failure in a sensitive field: it may quote a
// value halfway derived from a secret, which no redaction would recognise.
func withheld(err error, resource *artifact.Resource) error {
	if failure, ok := errors.AsType[*expr.Error](err); ok && slices.ContainsFunc(resource.SensitivePaths, failure.Path.Overlaps) {
		failure.Cause = errors.New("it failed, and as it reads a secret the cause is not shown")
		if failure.Pending {
			failure.Cause = errors.New("a key or index that it reads is missing")
		}
	}
	return err
}

var (
	namePath      = expr.Keys("metadata", "name")
	namespacePath = expr.Keys("metadata", "namespace")
)

// templateOf is as much of a resource's Desired as its operation uses.
func templateOf(resource *artifact.Resource) *expr.Value {
	if resource.Operation == artifact.Require {
		return identityTemplate(resource)
	}
	return resource.Desired
}

// identityTemplate is the part of a resource's Desired that names its objects.
func identityTemplate(resource *artifact.Resource) *expr.Value {
	metadata := resource.Desired.Get("metadata")
	if metadata.Is(expr.ObjectKind) {
		metadata = expr.Object(map[string]*expr.Value{"name": metadata.Get("name"), "namespace": metadata.Get("namespace")})
	}
	return expr.Object(map[string]*expr.Value{
		"apiVersion": expr.String(resource.Identity.APIVersion), "kind": expr.String(resource.Identity.Kind), "metadata": metadata,
	})
}

// isNamed reports whether no placeholder stands in an object's identity.
func isNamed(object cluster.Object) bool {
	name, _ := namePath.Get(object)
	namespace, _ := namespacePath.Get(object)
	return !expr.IsPlaceholder(object["metadata"]) && !expr.IsPlaceholder(name) && !expr.IsPlaceholder(namespace)
}

// locate gives each object its namespace, or none, as its kind requires.
func (e *Executor) locate(ctx context.Context, resource *artifact.Resource, owner artifact.Owner, objects []cluster.Object) error {
	namespaced := resource.Identity.Scope == policy.Namespaced
	if resource.Identity.Scope == "" && len(objects) > 0 {
		served, err := e.client.Resolve(ctx, resource.Identity.APIVersion, resource.Identity.Kind)
		if err != nil {
			return err
		}
		namespaced = served.Namespaced
	}
	for i, object := range objects {
		ref, isSelection := artifact.RefOf(object), resource.Selector() != nil
		switch {
		case !isNamed(object):
		case ref.Name == "" && !isSelection:
			return diag.Errorf(diag.InvalidTemplate, "the %s has no name", ref.Kind).On(resource.ID, namePath.String())
		case !namespaced:
			objects[i], _ = namespacePath.Remove(object).(cluster.Object)
		case ref.Namespace != "" || isSelection:
		case owner.Namespace == "":
			return diag.Errorf(diag.InvalidTemplate, "%s is namespaced, and %s has no namespace to give it", ref, owner).
				On(resource.ID, namespacePath.String()).Fix("Set the object's namespace.")
		default:
			objects[i] = namespacePath.Set(object, owner.Namespace)
		}
	}
	return nil
}

// selectionOf reads the rendered Desired of a selection.
func selectionOf(object cluster.Object) (*cluster.Selection, error) {
	tree, _ := expr.Keys("metadata", "selector").Get(object)
	fields, _ := tree.(map[string]any)
	var declared metav1.LabelSelector
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &declared)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidTemplate, "the selector is malformed: %s", err)
	}
	selector, err := metav1.LabelSelectorAsSelector(&declared)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidTemplate, "the selector is malformed: %s", err)
	}
	ref := artifact.RefOf(object)
	return &cluster.Selection{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Labels: selector.String()}, nil
}

// declare describes a rendered object for writing or comparing.
func declare(resource *artifact.Resource, object cluster.Object, alsoSensitive ...expr.Path) fields.Declared {
	sensitive := slices.Clone(alsoSensitive)
	for _, path := range resource.SensitivePaths {
		sensitive = append(sensitive, stablePrefix(path, resource.Desired, object))
	}
	return fields.Declare(object, sensitive, resource.IgnoreFields)
}

// stablePrefix cuts a path of the template at a list from which omit() took an
// item, as the index then points at another.
func stablePrefix(path expr.Path, template *expr.Value, object cluster.Object) expr.Path {
	for i, step := range path {
		switch {
		case step.Kind == expr.KeyStep:
			template = template.Get(step.Key)
		case step.Kind != expr.IndexStep || !template.Is(expr.ListKind) || step.Index >= len(template.Items):
			return path
		default:
			rendered, _ := path[:i].Get(object)
			if items, _ := rendered.([]any); len(items) != len(template.Items) {
				return path[:i]
			}
			template = template.Items[step.Index]
		}
	}
	return path
}

// variable gives objects as expressions see them: typed, and without our marks.
func variable(objects []cluster.Object, collection bool, itemSchema *spec.Schema) expr.Variable {
	views := make([]any, len(objects))
	for i, object := range objects {
		views[i] = artifact.WithoutMarks(object)
	}
	switch {
	case collection:
		return expr.Collection(views, itemSchema)
	case len(views) == 0:
		return expr.Variable{}
	}
	return expr.Variable{Data: views[0], Schema: itemSchema}
}

// liveVariable is variable for objects that the cluster has.
func (e *Executor) liveVariable(ctx context.Context, objects []cluster.Object, collection bool) (expr.Variable, error) {
	if len(objects) == 0 {
		return variable(nil, collection, nil), nil
	}
	itemSchema, err := e.schemaOf(ctx, artifact.RefOf(objects[0]).GroupVersionKind())
	return variable(objects, collection, itemSchema), err
}

// schemaPatience is how long the server gets to publish the schema of a new kind.
const schemaPatience = 15 * time.Second

// schemaOf gives nil for a kind whose schema is not to be had. Its fields are then untyped.
func (e *Executor) schemaOf(ctx context.Context, gvk schema.GroupVersionKind) (*spec.Schema, error) {
	if builtIn := kinds.Schema(gvk); builtIn != nil {
		return builtIn, nil
	}
	for attempt, start := 0, time.Now(); ; attempt++ {
		published, err := e.client.Schema(ctx, gvk.GroupVersion().String(), gvk.Kind)
		switch late := time.Since(start) > schemaPatience; {
		case cluster.Is(err, cluster.Forbidden), late && cluster.Is(err, cluster.Unavailable):
			return nil, nil
		case late || !cluster.IsTransient(err):
			return published, err
		}
		if err := pause(ctx, attempt); err != nil {
			return nil, err
		}
	}
}

// pause waits before another attempt, longer each time.
func pause(ctx context.Context, attempt int) error {
	const first, longest = 50 * time.Millisecond, 2 * time.Second
	select {
	case <-time.After(min(first<<min(attempt, 8), longest)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// instanceMetadata gives what the variable schema has only once the instance
// exists: on kro from the custom resource, on direct from the inventory.
func instanceMetadata(instance cluster.Object, uid string) map[string]any {
	if instance == nil && uid == "" {
		return nil
	} else if instance == nil {
		return map[string]any{"uid": uid}
	}
	metadata, _ := instance["metadata"].(map[string]any)
	metadata, stored := maps.Clone(metadata), expr.StoredMetadata()
	maps.DeleteFunc(metadata, func(key string, _ any) bool { return stored[key] == nil })
	return metadata
}
