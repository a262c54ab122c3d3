package artifact

import (
	"maps"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// MarkPrefix starts every label and annotation that we put on an object.
const MarkPrefix = "typekro.io/"

// The ownership marks. They are ours alone: never ApplySet labels, which the
// label guard strips, and never a copy of the object.
const (
	// ManagedLabel is "true" on every object and inventory that we write, so
	// that they can be listed and watched together.
	ManagedLabel = MarkPrefix + "managed"
	// VersionAnnotation is the format version of the marks, MarksVersion.
	VersionAnnotation = MarkPrefix + "marks"
	// OwnerAnnotation is the ID of the Owner.
	OwnerAnnotation = MarkPrefix + "instance"
	// NodeAnnotation is the id of the resource.
	NodeAnnotation = MarkPrefix + "node"
	// DeletionAnnotation is the deletion contract.
	DeletionAnnotation = MarkPrefix + "deletion"
	// TokenAnnotation is new with each create of an owner. Only an object that
	// bears the token of a deletion is removed by it.
	TokenAnnotation = MarkPrefix + "token"
	// ScopeAnnotation is the key of a shareable object's scope.
	ScopeAnnotation = MarkPrefix + "scope"
	// ConsumersAnnotation is a JSON object from the ID of each Owner that uses
	// a shareable object to that owner's token.
	ConsumersAnnotation = MarkPrefix + "consumers"
	// DefinitionAnnotation, on an object of a shared scope, is a digest of the
	// definition that its consumers last brought it to. No secret enters it.
	DefinitionAnnotation = MarkPrefix + "definition"
	// AdoptedAnnotation is "true" on an object that was there before its owner.
	AdoptedAnnotation = MarkPrefix + "adopted"
	// SecretVersionsAnnotation, on a pinned Secret, is a JSON object from each
	// sensitive input to the version at which its value was pinned.
	SecretVersionsAnnotation = MarkPrefix + "secret-versions"
)

// MarksVersion is the format version of the marks.
const MarksVersion = "1"

// What the KRO compiler writes so that an executor can tell when KRO has caught up.
const (
	// GraphAnnotation, on an RGD, is Plan.GraphDigest.
	GraphAnnotation = MarkPrefix + "graph"
	// PassAnnotation, on a child that another is after_ready, changes with the
	// graph, the spec and the secrets. It shows that KRO has updated the child.
	PassAnnotation = MarkPrefix + "pass"
	// HoistedAnnotation, on an RGD, lists the ids of the Namespaces that were taken out of its graph.
	HoistedAnnotation = MarkPrefix + "hoisted"
	// GatePrefix starts each includeWhen that stands for an edge, and so is never false.
	GatePrefix = `{"ok": true}[`
	// SecretsVariable is the id under which the graph reads the pinned Secret.
	SecretsVariable = "typekroSecrets"
	// ReservedField is our key in an instance's spec and status.
	ReservedField = "typekro"
	// MetadataField, under ReservedField in the spec, is a digest of the instance's labels and
	// annotations, if the graph reads them. KRO acts only on an edit that changes the spec.
	MetadataField = "metadata-digest"
)

// Where an instance on kro reports the graph that it runs, and the
// resourceVersion of the pinned Secret that it has read.
var (
	GraphStatusPath   = expr.Keys("status", ReservedField, "graph")
	SecretsStatusPath = expr.Keys("status", ReservedField, "secrets")
)

// IsMark reports whether a label or annotation is one of ours.
func IsMark(key string) bool { return strings.HasPrefix(key, MarkPrefix) }

// WithoutMarks returns an object without our labels and annotations. It shares
// the rest with the object, which is not modified.
func WithoutMarks(object map[string]any) map[string]any {
	for _, field := range []string{"labels", "annotations"} {
		object, _ = expr.Keys("metadata", field).Replace(object, func(value any) (any, bool) {
			entries, _ := value.(map[string]any)
			entries = maps.Clone(entries)
			maps.DeleteFunc(entries, func(key string, _ any) bool { return IsMark(key) })
			return entries, len(entries) > 0
		}).(map[string]any)
	}
	return object
}
