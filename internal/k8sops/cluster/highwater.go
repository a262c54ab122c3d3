package cluster

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// highWater remembers the newest state that the server has shown us in direct
// answers. A feed that has not got that far is not believed.
type highWater struct {
	mu sync.Mutex
	// versions holds the newest resourceVersion by object, by namespace (with no
	// name) and by kind (with neither).
	versions map[waterKey]string
	// deleted holds the UID of the last object of each name that we saw go.
	deleted map[waterKey]string
}

// waterKey leaves out the version: all versions show the same objects.
type waterKey struct{ group, kind, namespace, name string }

func (p place) waterKey() waterKey {
	return waterKey{p.resource.Group(), p.resource.Kind, p.namespace, p.name}
}

func (w *highWater) raise(p place, version string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.versions == nil {
		w.versions = map[waterKey]string{}
	}
	for _, scope := range []place{p, p.resource.at(p.namespace, ""), p.resource.at("", "")} {
		if key := scope.waterKey(); !atLeast(w.versions[key], version) {
			w.versions[key] = version
		}
	}
}

func (w *highWater) bury(p place, uid string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.deleted == nil {
		w.deleted = map[waterKey]string{}
	}
	w.deleted[p.waterKey()] = uid
}

// reachedBy reports whether a feed at this version has all that we saw at p.
func (w *highWater) reachedBy(p place, version string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return atLeast(version, w.versions[p.waterKey()])
}

// buried reports whether we saw the item go.
func (w *highWater) buried(resource Resource, i *item) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	uid, ok := w.deleted[resource.at(i.Metadata.Namespace, i.Metadata.Name).waterKey()]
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
