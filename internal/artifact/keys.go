package artifact

import (
	"maps"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// KeyPrefix starts every label and annotation that we put on an object.
const KeyPrefix = "typekro.io/"

// SecretVersionsAnnotation is, on a pinned Secret, a JSON object from each
// sensitive input to the version at which its value was pinned.
const SecretVersionsAnnotation = KeyPrefix + "secret-versions"

// What the KRO compiler writes so that an executor can tell when KRO has caught up.
const (
	// GraphAnnotation, on an RGD, is Plan.GraphDigest.
	GraphAnnotation = KeyPrefix + "graph"
	// PassAnnotation, on a child that another is after_ready, changes with the
	// graph, the spec and the secrets. It shows that KRO has updated the child.
	PassAnnotation = KeyPrefix + "pass"
	// HoistedAnnotation, on an RGD, lists the ids of the Namespaces that were taken out of its graph.
	HoistedAnnotation = KeyPrefix + "hoisted"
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

// IsOurKey reports whether a label or annotation is one of ours.
func IsOurKey(key string) bool { return strings.HasPrefix(key, KeyPrefix) }

// WithoutOurKeys returns an object without our labels and annotations. It shares
// the rest with the object, which is not modified.
func WithoutOurKeys(object map[string]any) map[string]any {
	for _, field := range []string{"labels", "annotations"} {
		object, _ = expr.Keys("metadata", field).Replace(object, func(value any) (any, bool) {
			entries, _ := value.(map[string]any)
			entries = maps.Clone(entries)
			maps.DeleteFunc(entries, func(key string, _ any) bool { return IsOurKey(key) })
			return entries, len(entries) > 0
		}).(map[string]any)
	}
	return object
}
