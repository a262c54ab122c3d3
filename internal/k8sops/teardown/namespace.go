package teardown

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// viewGroups serve views of other objects, which a Namespace does not hold.
var viewGroups = []string{"metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io", "events.k8s.io"}

// standing is what an occupant means for its Namespace, from least to most weighty.
type standing int

const (
	// incidental: every Namespace has it, or it is our own record.
	incidental standing = iota
	// leased: it is a Lease, which counts only while it is held.
	leased
	// leaving: it is on its way out, and is waited for.
	leaving
	// untraced: its owner can be neither found nor ruled out.
	untraced
	// staying: it is data, or somebody's.
	staying
)

// occupant is an object in a Namespace, with the verdict on it.
type occupant struct {
	object   cluster.Object
	standing standing
	why      string
}

func (o occupant) String() string { return fmt.Sprintf("%s (%s)", artifact.RefOf(o.object), o.why) }

func (r *run) reasonToKeepNamespace(ctx context.Context, t *task) (*retention, error) {
	// A run that was killed has marked what it adopted, but not recorded it.
	if t.Adopted || cluster.Meta(t.live).GetAnnotations()[artifact.AdoptedAnnotation] == "true" {
		return &retention{artifact.RetainedAdopted, "it was there before " + r.Owner.String() + " took it over"}, nil
	}
	for {
		objects, unlisted := r.listNamespace(ctx, t.Name)
		occupants := r.judgeAll(ctx, objects)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case len(occupants[staying]) > 0:
			return occupiedBy(occupants[staying]), nil
		case unlisted != nil:
			return nil, unlistable(t.Ref, unlisted)
		case len(occupants[untraced]) > 0:
			return nil, diag.Errorf(diag.OwnershipUnproven, "%s was not deleted, as it holds objects of unknown origin: %s", t.Ref, artifact.Enumerate(occupants[untraced])).
				Fix(`Delete them if nothing needs them, or apply with deletion = "retain" on the Namespace. Then try again.`)
		case len(occupants[leaving]) == 0:
			// Not sooner: a Pod that is leaving may still renew its Lease.
			held, err := r.heldLeases(ctx, occupants[leased])
			return occupiedBy(held), err
		}
		var late []cluster.Object
		for _, o := range occupants[leaving] {
			late = append(late, o.object)
		}
		if err := r.awaitAll(ctx, late); err != nil {
			return nil, err
		}
	}
}

// occupiedBy is nil if there are no occupants.
func occupiedBy(occupants []occupant) *retention {
	if len(occupants) == 0 {
		return nil
	}
	return &retention{artifact.RetainedOccupied, "it holds " + artifact.Enumerate(occupants)}
}

func unlistable(ref artifact.Ref, cause error) error {
	if cluster.IsInterruption(cause) {
		return cause
	}
	// A user without the right to list lacks it for dozens of kinds.
	const shown = 3
	causes := strings.Split(cause.Error(), "\n")
	slices.Sort(causes)
	if len(causes) > shown {
		causes = append(causes[:shown], fmt.Sprintf("and %d more", len(causes)-shown))
	}
	return diag.Errorf(diag.ContentsUnknown, "%s was not deleted, as not all that would go with it can be seen: %s", ref, strings.Join(causes, "; ")).
		Fix(`Grant the right to list those kinds, or repair the API that does not answer. To keep the object instead, apply with deletion = "retain". Then try again.`)
}

// listNamespace gives what it could list, and an error for the rest.
func (r *run) listNamespace(ctx context.Context, namespace string) ([]cluster.Object, error) {
	served, unlisted := r.client.NamespacedKinds(ctx, viewGroups...)
	served = slices.DeleteFunc(served, func(kind cluster.Resource) bool { return kind.String() == "events" })
	var mu sync.Mutex
	var objects []cluster.Object
	each(served, func(kind cluster.Resource) {
		found, err := r.client.ListMetadata(ctx, cluster.Selection{APIVersion: kind.APIVersion, Kind: kind.Kind, Namespace: namespace})
		mu.Lock()
		defer mu.Unlock()
		objects, unlisted = append(objects, found...), errors.Join(unlisted, err)
	})
	slices.SortFunc(objects, func(a, b cluster.Object) int {
		return strings.Compare(artifact.RefOf(a).String(), artifact.RefOf(b).String())
	})
	return objects, unlisted
}

// census is the occupants of one Namespace at one time.
type census struct {
	*run
	byUID    map[string]cluster.Object
	services map[string]bool
	verdicts map[string]occupant
}

func (r *run) judgeAll(ctx context.Context, objects []cluster.Object) map[standing][]occupant {
	c := census{run: r, byUID: map[string]cluster.Object{}, services: map[string]bool{}, verdicts: map[string]occupant{}}
	for _, object := range objects {
		c.byUID[cluster.UID(object)] = object
		if ref := artifact.RefOf(object); ref.GroupKind() == kinds.Service {
			c.services[ref.Name] = true
		}
	}
	occupants := map[standing][]occupant{}
	for _, object := range objects {
		verdict := c.judge(ctx, object)
		occupants[verdict.standing] = append(occupants[verdict.standing], verdict)
	}
	return occupants
}

func (c census) judge(ctx context.Context, object cluster.Object) occupant {
	uid := cluster.UID(object)
	if verdict, judged := c.verdicts[uid]; judged && uid != "" {
		return verdict
	}
	c.verdicts[uid] = occupant{object, untraced, "its owners form a loop"}
	standing, why := c.standingOf(ctx, object)
	c.verdicts[uid] = occupant{object, standing, why}
	return c.verdicts[uid]
}

func (c census) standingOf(ctx context.Context, object cluster.Object) (standing, string) {
	ref, meta := artifact.RefOf(object), cluster.Meta(object)
	marks, core := meta.GetAnnotations(), ref.GroupKind().Group == ""
	switch {
	case terminating(object):
		return leaving, "being deleted"
	case c.isOwnRecord(object):
		return incidental, ""
	case marks[artifact.RetainedAnnotation] != "":
		return staying, "retained"
	case marks[artifact.OwnerAnnotation] != "" && metav1.GetControllerOf(meta) == nil:
		// A workload copies its annotations, and so our marks, to its revisions.
		return staying, "managed by " + marks[artifact.OwnerAnnotation]
	case core && isDefault(ref):
		return incidental, ""
	case len(meta.GetOwnerReferences()) > 0:
		return c.standingByOwners(ctx, object)
	case ref.GroupKind() == kinds.PVC:
		return staying, "a claim, which may hold data"
	case ref.GroupKind() == leaseKind:
		return leased, "somebody holds it"
	case core && ref.Kind == "Endpoints" && c.servedDeletedService(object):
		return leaving, "its Service is gone"
	}
	return staying, "made by someone else"
}

func (c census) isOwnRecord(object cluster.Object) bool {
	key := artifact.RefOf(object).Key()
	return c.DeleteInventory && (key == c.Owner.InventoryRef().Key() || key == c.Owner.SecretsRef().Key()) &&
		cluster.Meta(object).GetAnnotations()[artifact.TokenAnnotation] == c.Token
}

func isDefault(ref artifact.Ref) bool {
	return (ref.Kind == "ServiceAccount" && ref.Name == "default") || (ref.Kind == "ConfigMap" && ref.Name == "kube-root-ca.crt")
}

// servedDeletedService recognises Endpoints, which have no owner reference and go with their Service.
func (c census) servedDeletedService(endpoints cluster.Object) bool {
	ref := artifact.RefOf(endpoints)
	ref.Kind = kinds.Service.Kind
	return !c.services[ref.Name] && c.byKey[ref.Key()] != nil
}

// standingByOwners gives an object the weightiest standing among its owners.
func (c census) standingByOwners(ctx context.Context, object cluster.Object) (standing, string) {
	result, why := incidental, ""
	for _, reference := range cluster.Meta(object).GetOwnerReferences() {
		if next, reason := c.standingByOwner(ctx, object, reference); next > result {
			result, why = next, reason
		}
	}
	if result == incidental && artifact.RefOf(object).GroupKind() == kinds.PVC {
		return staying, "a claim, which may hold data"
	}
	return result, why
}

func (c census) standingByOwner(ctx context.Context, object cluster.Object, reference metav1.OwnerReference) (standing, string) {
	ownedBy := fmt.Sprintf("owned by %s %s", reference.Kind, reference.Name)
	if owner := c.byUID[string(reference.UID)]; owner != nil {
		if verdict := c.judge(ctx, owner).standing; verdict != leased {
			return verdict, ownedBy
		}
		// Only a Lease is of no worth without its holder.
		return staying, ownedBy
	}
	if _, doomed := c.doomed.Load(string(reference.UID)); doomed {
		return leaving, ownedBy
	}
	owner, err := c.findOwner(ctx, object, reference)
	switch {
	case err != nil:
		return untraced, fmt.Sprintf("%s: %s", ownedBy, err)
	case owner == nil || terminating(owner):
		return leaving, ownedBy
	}
	return staying, ownedBy
}
