package inventory

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// A composition's inventory can be kept in any namespace. It is moved by making a
// copy and then deleting the original. The copy counts only once the original is
// gone, so that wherever a move stops, there is exactly one inventory.
const (
	// namespaceAnnotation names the namespace that an inventory was put in, if that is not the usual
	// one. It tells the inventory from a copy that someone has made elsewhere.
	namespaceAnnotation = artifact.KeyPrefix + "inventory-namespace"
	// movedFromAnnotation holds NAMESPACE/UID of the original, during a move.
	movedFromAnnotation = artifact.KeyPrefix + "moved-from"
)

type getter func(context.Context, artifact.Ref) (cluster.Object, error)

// In returns a store that keeps the inventories of compositions in a namespace.
// With "", a new one goes in the usual namespace, and no existing one is misplaced.
func (s Store) In(namespace string) Store {
	s.namespace = namespace
	return s
}

// Ref returns the ConfigMap in which a new inventory of the owner is created.
func (s Store) Ref(owner artifact.Owner) artifact.Ref {
	ref := owner.InventoryRef()
	if owner.IsDefinition() {
		ref.Namespace = cmp.Or(s.namespace, ref.Namespace)
	}
	return ref
}

// IsMisplaced reports whether an inventory, which may be nil, is waiting for Move.
func (s Store) IsMisplaced(stored *Stored) bool {
	return stored != nil && s.namespace != "" && stored.Ref() != s.Ref(stored.Owner)
}

// Ref returns the ConfigMap that holds the inventory.
func (s *Stored) Ref() artifact.Ref { return artifact.RefOf(s.ConfigMap) }

// properRef says where a ConfigMap that holds the owner's inventory has to be.
func properRef(owner artifact.Owner, configMap cluster.Object) artifact.Ref {
	return Store{namespace: cluster.Meta(configMap).GetAnnotations()[namespaceAnnotation]}.Ref(owner)
}

// newConfigMap returns the metadata that puts a new inventory where it belongs.
func (s Store) newConfigMap(owner artifact.Owner, annotations map[string]string) cluster.Object {
	base := cluster.Object{"metadata": map[string]any{}}
	cluster.Meta(base).SetAnnotations(annotations)
	if ref := s.Ref(owner); ref != owner.InventoryRef() {
		setAnnotation(base, namespaceAnnotation, ref.Namespace)
	}
	return base
}

func setAnnotation(object cluster.Object, key, value string) {
	annotations := cluster.Meta(object).GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	cluster.Meta(object).SetAnnotations(annotations)
}

// find returns the ConfigMap that holds the owner's inventory, or nil.
func (s Store) find(ctx context.Context, get getter, owner artifact.Owner) (cluster.Object, error) {
	configMap, err := get(ctx, s.Ref(owner))
	if err != nil || !owner.IsDefinition() {
		return configMap, err
	}
	if configMap == nil {
		configMap, err = s.findElsewhere(ctx, owner)
	}
	if err != nil {
		return nil, err
	}
	original, err := s.originalOf(ctx, configMap)
	if original != nil || err != nil {
		return original, err
	}
	return configMap, nil
}

// findElsewhere looks in all namespaces or, for a user who may not, in the usual one.
func (s Store) findElsewhere(ctx context.Context, owner artifact.Owner) (cluster.Object, error) {
	usual := owner.InventoryRef()
	candidates, err := s.client.List(ctx, cluster.Selection{
		APIVersion: usual.APIVersion, Kind: usual.Kind, Labels: FormatLabel, Fields: fields.OneTermEqualSelector("metadata.name", usual.Name).String(),
	})
	for _, candidate := range candidates {
		if properRef(owner, candidate) == artifact.RefOf(candidate) {
			return candidate, nil
		}
	}
	if !cluster.Is(err, cluster.Forbidden) {
		return nil, err
	}
	return s.getIfAllowed(ctx, usual)
}

// originalOf returns the inventory of which a ConfigMap is the copy, if its move was never finished.
func (s Store) originalOf(ctx context.Context, configMap cluster.Object) (cluster.Object, error) {
	namespace, uid, moving := strings.Cut(cluster.Meta(configMap).GetAnnotations()[movedFromAnnotation], "/")
	if !moving {
		return nil, nil
	}
	ref := artifact.RefOf(configMap)
	ref.Namespace = namespace
	original, err := s.getIfAllowed(ctx, ref)
	if cluster.UID(original) != uid {
		return nil, err
	}
	return original, nil
}

func (s Store) getIfAllowed(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
	object, err := s.client.Get(ctx, ref)
	if cluster.Is(err, cluster.Forbidden) {
		return nil, nil
	}
	return object, err
}

// Move puts a misplaced inventory where it belongs, unless another run has replaced it; see IsChanged.
func (s Store) Move(ctx context.Context, stored *Stored) error {
	ctx = cluster.Because(ctx, "the inventory moves to "+s.namespace)
	if err := s.deleteCopyOf(ctx, stored); err != nil {
		return err
	}
	next, err := encode(stored.Inventory, s.newConfigMap(stored.Owner, map[string]string{movedFromAnnotation: origin(stored)}))
	if err != nil {
		return err
	}
	_, err = s.client.Create(ctx, next.ConfigMap, cluster.WriteOptions{})
	if err != nil && (!cluster.Is(err, cluster.AlreadyExists) || !cluster.MayHaveApplied(err)) {
		return err
	}
	_, err = s.client.Delete(ctx, stored.Ref(), cluster.Unchanged(stored.ConfigMap))
	if cluster.Is(err, cluster.Conflict) {
		return errors.Join(changed(stored.Owner), s.deleteCopyOf(ctx, stored))
	}
	return err
}

func origin(stored *Stored) string {
	return stored.Ref().Namespace + "/" + cluster.UID(stored.ConfigMap)
}

// deleteCopyOf deletes what an unfinished move of the inventory has left.
func (s Store) deleteCopyOf(ctx context.Context, stored *Stored) error {
	if !s.IsMisplaced(stored) {
		return nil
	}
	leftover, err := s.client.Get(ctx, s.Ref(stored.Owner))
	if err != nil || cluster.Meta(leftover).GetAnnotations()[movedFromAnnotation] != origin(stored) {
		return err
	}
	// Another run may have finished the move meanwhile.
	original, err := s.originalOf(ctx, leftover)
	if original == nil {
		return err
	}
	_, err = s.client.Delete(ctx, artifact.RefOf(leftover), cluster.Unchanged(leftover))
	return err
}
