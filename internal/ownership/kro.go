package ownership

import "github.com/typekro/terraform-provider-typekro/internal/artifact"

// IsKROChild reports whether KRO has an object as a child of the instance, and so will delete it.
func IsKROChild(object map[string]any, owner artifact.Owner) bool {
	return KROParent(object) == owner.ID()
}

// IsWithKRO reports whether an entry's object is KRO's to write and delete. While the target
// changes, an object that is listed as ours may be with KRO already, and one listed as a child may be ours.
func IsWithKRO(live map[string]any, entry artifact.Entry, owner artifact.Owner) bool {
	return (entry.Role == artifact.RoleGraphChild || entry.Role == artifact.RoleApplication) && IsKROChild(live, owner)
}

// WouldKROTakeOver reports whether the object, which may be nil, is there before KRO writes it for the instance.
func WouldKROTakeOver(object map[string]any, owner artifact.Owner) bool {
	return object != nil && metadataOf(object).GetDeletionTimestamp() == nil && !IsKROChild(object, owner)
}

// IsInApplySet reports whether an object has the label by which KRO finds what to prune.
func IsInApplySet(object map[string]any) bool {
	return metadataOf(object).GetLabels()[artifact.KROPartOfLabel] != ""
}

// KROParent gives the ID of the instance that KRO has an object as a child of, or "".
func KROParent(object map[string]any) string {
	labels := metadataOf(object).GetLabels()
	if !IsInApplySet(object) || labels[artifact.KROInstanceNameLabel] == "" {
		return ""
	}
	return artifact.Owner{
		APIVersion: labels[artifact.KROInstanceGroupLabel] + "/", Kind: labels[artifact.KROInstanceKindLabel],
		Namespace: labels[artifact.KROInstanceNamespaceLabel], Name: labels[artifact.KROInstanceNameLabel],
	}.ID()
}
