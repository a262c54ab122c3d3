// Package ownership decides whose an object is. It reads and writes the labels
// and annotations that say so, and is the only code that interprets them.
// The protocol is explained in docs/guides/architecture.md.
package ownership

import (
	"encoding/json"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Version is the format version of the annotations. Version 1 has no ObjectAnnotation.
const Version = 2

// The ownership label and annotations. They never include ApplySet labels, which
// the label guard strips, or a copy of the object.
const (
	// ManagedLabel is "true" on everything that we write, so that it can be listed and watched together.
	ManagedLabel = artifact.KeyPrefix + "managed"
	// VersionAnnotation is the format version.
	VersionAnnotation = artifact.KeyPrefix + "marks"
	// ObjectAnnotation names the object that the annotations were written for.
	ObjectAnnotation = artifact.KeyPrefix + "object"
	// InstanceAnnotation is the ID of the instance or composition that created the object.
	InstanceAnnotation = artifact.KeyPrefix + "instance"
	// TokenAnnotation is that instance's token, which is new with each of its creates.
	TokenAnnotation = artifact.KeyPrefix + "token"
	// NodeAnnotation is the id of the object's resource.
	NodeAnnotation = artifact.KeyPrefix + "node"
	// DeletionAnnotation is the deletion policy.
	DeletionAnnotation = artifact.KeyPrefix + "deletion"
	// AdoptedAnnotation is "true" on an object that existed before its instance took it over.
	AdoptedAnnotation = artifact.KeyPrefix + "adopted"
	// ScopeAnnotation is the key under which the object is shared.
	ScopeAnnotation = artifact.KeyPrefix + "scope"
	// HoldersAnnotation is a JSON object from the ID of each holder to its token.
	HoldersAnnotation = artifact.KeyPrefix + "consumers"
	// SpecAnnotation is a digest, without secrets, of the spec that the holders agree on.
	SpecAnnotation = artifact.KeyPrefix + "definition"
	// FenceAnnotation changes the resourceVersion, so that another run's delete in flight fails.
	FenceAnnotation = artifact.KeyPrefix + "fence"
	// RetainedAnnotation is all that stays on a retained object: the ID of the instance that had it.
	RetainedAnnotation = artifact.KeyPrefix + "retained-from"
)

// ManagedSelector selects the objects that have ManagedLabel.
const ManagedSelector = ManagedLabel + "=true"

// Annotations is the content of an object's ownership annotations.
type Annotations struct {
	// Object is empty in version 1.
	Object  string
	Holders Holders
	// ListsHolders says that the object has HoldersAnnotation. Otherwise its creator is its only holder.
	ListsHolders bool
	Scope        string
	Node         string
	Deletion     policy.Deletion
	Adopted      bool
	Fence        string
	RetainedFrom string
}

func metadataOf(object map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object}
}

// Read returns an object's annotations, or none if they were copied from another
// object. It fails if they are damaged, or of a newer version.
func Read(object map[string]any) (Annotations, error) {
	ref, values := artifact.RefOf(object), metadataOf(object).GetAnnotations()
	if text, found := values[VersionAnnotation]; found {
		if version, err := strconv.Atoi(text); err != nil || version > Version {
			return Annotations{}, diag.Errorf(diag.UnsupportedVersion, "%s has ownership annotations of version %q, and this release reads up to version %d", ref, text, Version).
				Fix("Upgrade typekro. The object was not changed.")
		}
	}
	if name := values[ObjectAnnotation]; name != "" && !names(name, ref) {
		return Annotations{}, nil
	}
	a := Annotations{
		Object: values[ObjectAnnotation], Scope: values[ScopeAnnotation], Node: values[NodeAnnotation],
		Deletion: policy.Deletion(values[DeletionAnnotation]), Adopted: values[AdoptedAnnotation] == "true",
		Fence: values[FenceAnnotation], RetainedFrom: values[RetainedAnnotation],
		Holders: Holders{Creator: values[InstanceAnnotation], Spec: values[SpecAnnotation], ByID: map[string]Holder{}},
	}
	var tokens map[string]string
	text, listed := values[HoldersAnnotation]
	if listed && (json.Unmarshal([]byte(text), &tokens) != nil || tokens == nil) {
		return Annotations{}, diag.Errorf(diag.InvalidDocument, "the annotation %s of %s is not a JSON object of strings", HoldersAnnotation, ref).
			Fix("Restore the annotation. The object was not changed.")
	}
	a.ListsHolders = listed
	for id, token := range tokens {
		a.Holders.ByID[id] = Holder{Token: token}
	}
	if a.Holders.Creator != "" {
		a.Holders.ByID[a.Holders.Creator] = Holder{Token: values[TokenAnnotation]}
	}
	return a, nil
}

// ObjectName gives the value of ObjectAnnotation: GROUP/KIND/NAMESPACE/NAME, with empty parts left empty.
func ObjectName(ref artifact.Ref) string {
	key := ref.Key()
	return strings.Join([]string{key.Group, key.Kind, key.Namespace, key.Name}, "/")
}

// names allows for a cluster-scoped object that was sent with a namespace, which the server drops.
func names(name string, ref artifact.Ref) bool {
	if parts := strings.Split(name, "/"); ref.Namespace == "" && len(parts) == 4 {
		ref.Namespace = parts[2]
	}
	return name == ObjectName(ref)
}

// Values gives every ownership annotation. Those that the object must not have are empty.
func (a Annotations) Values() map[string]string {
	values := map[string]string{
		VersionAnnotation: strconv.Itoa(Version), ObjectAnnotation: a.Object,
		InstanceAnnotation: a.Holders.Creator, TokenAnnotation: a.Holders.ByID[a.Holders.Creator].Token,
		NodeAnnotation: a.Node, DeletionAnnotation: string(a.Deletion), ScopeAnnotation: a.Scope, SpecAnnotation: a.Holders.Spec,
		FenceAnnotation: a.Fence, RetainedAnnotation: a.RetainedFrom, AdoptedAnnotation: "", HoldersAnnotation: "",
	}
	if a.Object == "" {
		values[VersionAnnotation] = "1"
	}
	if a.Adopted {
		values[AdoptedAnnotation] = "true"
	}
	if a.ListsHolders {
		tokens := map[string]string{}
		for id, holder := range a.Holders.ByID {
			tokens[id] = holder.Token
		}
		text, _ := json.Marshal(tokens) // a map of strings always encodes
		values[HoldersAnnotation] = string(text)
	}
	return values
}

// Stamp returns an object with the annotations and ManagedLabel. The object itself is not modified.
func (a Annotations) Stamp(object map[string]any) map[string]any {
	for key, value := range a.Values() {
		path := expr.Keys("metadata", "annotations", key)
		if value != "" {
			object = path.Set(object, value)
		} else {
			object, _ = path.Remove(object).(map[string]any)
		}
	}
	return expr.Keys("metadata", "labels", ManagedLabel).Set(object, "true")
}

// Patch gives the merge patch that sets the annotations on an object that has ManagedLabel already.
func (a Annotations) Patch() map[string]any {
	patch := map[string]any{}
	for key, value := range a.Values() {
		patch[key] = value
		if value == "" {
			patch[key] = nil
		}
	}
	return map[string]any{"metadata": map[string]any{"annotations": patch}}
}

// ReleasePatch gives the merge patch that takes all our labels and annotations
// off an object, and notes the instance that had it.
func ReleasePatch(object map[string]any, owner artifact.Owner) map[string]any {
	removing := func(entries map[string]string) map[string]any {
		patch := map[string]any{}
		for key := range entries {
			if artifact.IsOurKey(key) {
				patch[key] = nil
			}
		}
		return patch
	}
	annotations := removing(metadataOf(object).GetAnnotations())
	annotations[RetainedAnnotation] = owner.ID()
	return map[string]any{"metadata": map[string]any{"labels": removing(metadataOf(object).GetLabels()), "annotations": annotations}}
}

// WithoutVersion returns an object without the annotations that tell the versions
// apart. An object is not written only to bring those up to date.
func WithoutVersion(object map[string]any) map[string]any {
	for _, key := range []string{VersionAnnotation, ObjectAnnotation} {
		object, _ = expr.Keys("metadata", "annotations", key).Remove(object).(map[string]any)
	}
	return object
}
