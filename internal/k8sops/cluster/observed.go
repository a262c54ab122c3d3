package cluster

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// observedVersions remembers the newest state that the server has shown us in direct
// answers. A watch cache that has not got that far is not believed.
type observedVersions struct {
	mu sync.Mutex
	// versions holds the newest resourceVersion by object, by namespace (with no
	// name) and by kind (with neither).
	versions map[versionKey]string
	// deleted holds the UID of the last object of each name that we saw go.
	deleted map[versionKey]string
}

// versionKey leaves out the version: all versions show the same objects.
type versionKey struct{ group, kind, namespace, name string }

func (p place) versionKey() versionKey {
	return versionKey{p.resource.Group(), p.resource.Kind, p.namespace, p.name}
}

func (o *observedVersions) record(p place, version string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.versions == nil {
		o.versions = map[versionKey]string{}
	}
	for _, scope := range []place{p, p.resource.at(p.namespace, ""), p.resource.at("", "")} {
		if key := scope.versionKey(); !atLeast(o.versions[key], version) {
			o.versions[key] = version
		}
	}
}

func (o *observedVersions) recordDeletion(p place, uid string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.deleted == nil {
		o.deleted = map[versionKey]string{}
	}
	o.deleted[p.versionKey()] = uid
}

// reachedBy reports whether a watch cache at this version has all that we saw at p.
func (o *observedVersions) reachedBy(p place, version string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return atLeast(version, o.versions[p.versionKey()])
}

// wasDeleted reports whether we saw the item go.
func (o *observedVersions) wasDeleted(resource Resource, i *item) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	uid, ok := o.deleted[resource.at(i.Metadata.Namespace, i.Metadata.Name).versionKey()]
	return ok && uid == i.Metadata.UID
}

// atLeast is false for versions that have no order, as an aggregated API's may not.
func atLeast(version, floor string) bool {
	if floor == "" || version == floor {
		return true
	}
	order, err := resourceversion.CompareResourceVersion(version, floor)
	return err == nil && order >= 0
}
