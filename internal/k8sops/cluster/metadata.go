package cluster

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// ResourceVersion gives an object's resourceVersion, or "" for nil.
func ResourceVersion(object Object) string { return Meta(object).GetResourceVersion() }

// IsTerminating reports whether an object is being deleted.
func IsTerminating(object Object) bool { return Meta(object).GetDeletionTimestamp() != nil }

// Text gives the string at a path of an object, or "".
func Text(object any, path ...string) string {
	value, _ := expr.Keys(path...).Get(object)
	text, _ := value.(string)
	return text
}

// PatchUnchanged sends a merge patch, which fails with Conflict unless the object is still as it was read.
func (c *Client) PatchUnchanged(ctx context.Context, live Object, patch map[string]any, options WriteOptions) (Object, error) {
	body, err := json.Marshal(expr.Keys("metadata", "resourceVersion").Set(patch, ResourceVersion(live)))
	if err != nil {
		return nil, err
	}
	result, err := c.Patch(ctx, artifact.RefOf(live), types.MergePatchType, body, options)
	return result.Object, err
}

// Unchanged gives the preconditions that delete an object only if it is still as it was read.
func Unchanged(live Object) DeleteOptions {
	return DeleteOptions{UID: UID(live), ResourceVersion: ResourceVersion(live)}
}
