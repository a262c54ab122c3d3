package move

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// What KRO keeps on an instance to find its children again.
const (
	applySetIDLabel      = "applyset.kubernetes.io/id"
	kindsAnnotation      = "applyset.kubernetes.io/contains-group-kinds"
	namespacesAnnotation = "applyset.kubernetes.io/additional-namespaces"
)

// takeBack suspends KRO for the instance, and makes its children our own objects.
func (m *Move) takeBack(ctx context.Context, journal Journal) error {
	instance, err := m.suspend(ctx, journal)
	if err != nil {
		return err
	}
	unlisted, copies, err := m.unlistedMembers(ctx, instance)
	if err != nil {
		return err
	}
	if len(unlisted) > 0 {
		m.Tracker.AddEarlier(unlisted)
		if err := journal.SaveEarlier(ctx); err != nil {
			return err
		}
	}
	ctx, entries := cluster.Because(ctx, "it is taken from KRO"), m.movable()
	if err := m.patchEach(ctx, journal, entries, m.AsTakenBack); err != nil {
		return err
	}
	for i := range entries {
		entries[i].Role = artifact.RoleApplication
	}
	m.Tracker.AddEarlier(entries)
	// These come last, or their operators would copy the labels again.
	return m.patchEach(ctx, journal, copies, func(_ artifact.Entry, live cluster.Object) (cluster.Object, error) {
		return withoutKROKeys(live), nil
	})
}

// AsTakenBack gives an object as it is after a move to direct. One that is neither KRO's child nor ours stays as it is.
func (m *Move) AsTakenBack(entry artifact.Entry, live cluster.Object) (cluster.Object, error) {
	if planned, declared := m.Tracker.Declared(entry.Ref); declared {
		entry = planned
	}
	verdict, err := ownership.Classify(live, m.claim(entry))
	isChild := ownership.IsKROChild(live, m.owner())
	if err != nil || !isChild && !verdict.Relation.IsHeld() {
		return live, err
	}
	if isChild {
		live = withoutOwner(withoutKROKeys(live), m.owner().Ref())
	}
	if isChild && verdict.Relation != ownership.Foreign {
		live = m.claim(entry).ForUpdate(verdict).Stamp(live)
	}
	return fields.TakeBack(live, kro.FieldManager, m.managerOf(entry)), nil
}

// withoutKROKeys returns an object without the labels and annotations that it has as KRO's child.
func withoutKROKeys(object cluster.Object) cluster.Object {
	for _, field := range []string{"labels", "annotations"} {
		for _, entry := range expr.Keys("metadata", field).Each().Find(object) {
			key := entry.Path[len(entry.Path)-1].Key
			if artifact.IsAddedByKRO(key, entry.Value) || key == artifact.PassAnnotation {
				object, _ = entry.Path.Remove(object).(cluster.Object)
			}
		}
	}
	return object
}

// withoutOwner returns an object that the garbage collector does not delete with the custom resource.
func withoutOwner(object cluster.Object, instance artifact.Ref) cluster.Object {
	references := cluster.Meta(object).GetOwnerReferences()
	others := slices.DeleteFunc(slices.Clone(references), func(owner metav1.OwnerReference) bool {
		return owner.Name == instance.Name && schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == instance.GroupKind()
	})
	if len(others) == len(references) {
		return object
	} else if len(others) == 0 {
		others = nil
	}
	object = runtime.DeepCopyJSON(object)
	cluster.Meta(object).SetOwnerReferences(others)
	return object
}

// unlistedMembers finds what KRO would delete with the instance and the inventory lacks: children
// that no apply has seen, and objects to which an operator has copied a child's labels.
func (m *Move) unlistedMembers(ctx context.Context, instance cluster.Object) (children, copies []artifact.Entry, err error) {
	seen := map[artifact.Key]bool{}
	for _, entry := range m.movable() {
		seen[entry.Key()] = true
	}
	for _, selection := range applySetOf(instance) {
		members, err := m.Client.ListMetadata(ctx, selection)
		if err != nil {
			return nil, nil, err
		}
		for _, member := range members {
			entry := artifact.Entry{
				Ref: artifact.RefOf(member), Node: cluster.Meta(member).GetLabels()[artifact.KRONodeLabel],
				Role: artifact.RoleGraphChild, Lifecycle: policy.Owned(),
			}
			switch {
			case seen[entry.Key()]:
			case fields.IsAppliedBy(member, kro.FieldManager):
				children = append(children, entry)
			default:
				copies = append(copies, entry)
			}
			seen[entry.Key()] = true
		}
	}
	return children, copies, nil
}

// applySetOf selects all that KRO deletes with an instance.
func applySetOf(instance cluster.Object) []cluster.Selection {
	meta := cluster.Meta(instance)
	list := func(key string) []string {
		return strings.FieldsFunc(meta.GetAnnotations()[key], func(r rune) bool { return r == ',' })
	}
	var selections []cluster.Selection
	for _, name := range list(kindsAnnotation) {
		kind := schema.ParseGroupKind(name)
		for _, namespace := range append(list(namespacesAnnotation), cmp.Or(meta.GetNamespace(), metav1.NamespaceDefault)) {
			// Any version will do to start from: the client finds the served one.
			members := cluster.SelectKind(kind.WithVersion("v1"))
			members.Namespace, members.Labels = namespace, artifact.KROPartOfLabel+"="+meta.GetLabels()[applySetIDLabel]
			selections = append(selections, members)
		}
	}
	return selections
}
