package prune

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
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// viewGroups serve views of other objects, which a Namespace does not hold.
var viewGroups = []string{"metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io", "events.k8s.io"}

// weight is what an object means for its Namespace, from least to most weighty.
type weight int

const (
	// incidental: every Namespace has it, or it is our own record.
	incidental weight = iota
	// leased: it is a Lease, which counts only while it is held.
	leased
	// leaving: it is on its way out, and is waited for.
	leaving
	// untraced: its owner can be neither found nor ruled out.
	untraced
	// staying: it is data, or somebody's.
	staying
)

// content is an object in a Namespace, with the verdict on it.
type content struct {
	object cluster.Object
	weight weight
	why    string
}

func (o content) String() string { return fmt.Sprintf("%s (%s)", artifact.RefOf(o.object), o.why) }

func (d *deletion) reasonToKeepNamespace(ctx context.Context, t *task, verdict ownership.Verdict) (*retention, error) {
	if verdict.Adopted {
		return &retention{artifact.RetainedAdopted, "it was there before " + d.Owner.String() + " took it over"}, nil
	}
	for {
		objects, unlisted := listNamespace(ctx, d.client, t.Name)
		contents := d.judgeAll(ctx, objects)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case len(contents[staying]) > 0:
			return keptFor(contents[staying]), nil
		case unlisted != nil:
			return nil, unlistable(t.Ref, unlisted)
		case len(contents[untraced]) > 0:
			return nil, diag.Errorf(diag.OwnershipUnproven, "%s was not deleted, as it holds objects of unknown origin: %s", t.Ref, artifact.Enumerate(contents[untraced])).
				Fix(`Delete them if nothing needs them, or apply with deletion = "retain" on the Namespace. Then try again.`)
		case len(contents[leaving]) == 0:
			// Not sooner: a Pod that is leaving may still renew its Lease.
			held, err := heldLeases(ctx, d.client, contents[leased])
			return keptFor(held), err
		}
		var late []cluster.Object
		for _, o := range contents[leaving] {
			late = append(late, o.object)
		}
		if err := awaitAll(ctx, d.client, late); err != nil {
			return nil, err
		}
	}
}

// keptFor is nil if there are no contents.
func keptFor(contents []content) *retention {
	if len(contents) == 0 {
		return nil
	}
	return &retention{artifact.RetainedOccupied, "it holds " + artifact.Enumerate(contents)}
}

func unlistable(ref artifact.Ref, cause error) error {
	if cluster.IsInterruption(cause) {
		return cause
	}
	// A user without permission to list lacks it for dozens of kinds.
	const shown = 3
	causes := strings.Split(cause.Error(), "\n")
	slices.Sort(causes)
	if len(causes) > shown {
		causes = append(causes[:shown], fmt.Sprintf("and %d more", len(causes)-shown))
	}
	return diag.Errorf(diag.ContentsUnknown, "%s was not deleted, as some of its contents cannot be listed: %s", ref, strings.Join(causes, "; ")).
		Fix(`Grant permission to list those kinds, or repair the API that does not answer. To keep the object instead, apply with deletion = "retain". Then try again.`)
}

// listNamespace gives what it could list, and an error for the rest.
func listNamespace(ctx context.Context, client *cluster.Client, namespace string) ([]cluster.Object, error) {
	served, unlisted := client.NamespacedKinds(ctx, viewGroups...)
	served = slices.DeleteFunc(served, func(kind cluster.Resource) bool { return kind.String() == "events" })
	var mu sync.Mutex
	var objects []cluster.Object
	each(served, func(kind cluster.Resource) {
		found, err := client.ListMetadata(ctx, cluster.Selection{APIVersion: kind.APIVersion, Kind: kind.Kind, Namespace: namespace})
		mu.Lock()
		defer mu.Unlock()
		objects, unlisted = append(objects, found...), errors.Join(unlisted, err)
	})
	slices.SortFunc(objects, func(a, b cluster.Object) int {
		return strings.Compare(artifact.RefOf(a).String(), artifact.RefOf(b).String())
	})
	return objects, unlisted
}

// inspection is the contents of one Namespace at one time.
type inspection struct {
	*deletion
	byUID    map[string]cluster.Object
	services map[string]bool
	verdicts map[string]content
}

func (d *deletion) judgeAll(ctx context.Context, objects []cluster.Object) map[weight][]content {
	c := inspection{deletion: d, byUID: map[string]cluster.Object{}, services: map[string]bool{}, verdicts: map[string]content{}}
	for _, object := range objects {
		c.byUID[cluster.UID(object)] = object
		if ref := artifact.RefOf(object); ref.GroupKind() == kinds.Service {
			c.services[ref.Name] = true
		}
	}
	contents := map[weight][]content{}
	for _, object := range objects {
		verdict := c.judge(ctx, object)
		contents[verdict.weight] = append(contents[verdict.weight], verdict)
	}
	return contents
}

func (c inspection) judge(ctx context.Context, object cluster.Object) content {
	uid := cluster.UID(object)
	if verdict, judged := c.verdicts[uid]; judged && uid != "" {
		return verdict
	}
	c.verdicts[uid] = content{object, untraced, "its owners form a loop"}
	weight, why := c.weigh(ctx, object)
	c.verdicts[uid] = content{object, weight, why}
	return c.verdicts[uid]
}

func (c inspection) weigh(ctx context.Context, object cluster.Object) (weight, string) {
	ref, meta := artifact.RefOf(object), cluster.Meta(object)
	core := ref.GroupKind().Group == ""
	annotations, err := ownership.Read(object)
	switch {
	case cluster.IsTerminating(object):
		return leaving, "being deleted"
	case c.isOwnRecord(object):
		return incidental, ""
	case err != nil:
		return staying, "its ownership annotations cannot be read"
	case annotations.RetainedFrom != "":
		return staying, "retained"
	case annotations.Holders.Creator != "" && metav1.GetControllerOf(meta) == nil:
		// A workload copies its annotations to its revisions, which version 1 of ours does not show.
		return staying, "managed by " + annotations.Holders.Creator
	case c.isDefault(object):
		return incidental, ""
	case len(meta.GetOwnerReferences()) > 0:
		return c.weighByOwners(ctx, object)
	case ref.GroupKind() == kinds.PVC:
		return staying, "a PVC, which may hold data"
	case ref.GroupKind() == leaseKind:
		return leased, "somebody holds it"
	case core && ref.Kind == "Endpoints" && c.servedDeletedService(object):
		return leaving, "its Service is gone"
	}
	return staying, "made by someone else"
}

// isOwnRecord recognises the inventory and the pinned Secret of an instance that is being deleted.
func (c inspection) isOwnRecord(object cluster.Object) bool {
	key := artifact.RefOf(object).Key()
	return c.Inventory != nil && (key == c.Inventory.Ref().Key() || key == c.Owner.SecretsRef().Key()) && c.owns(object)
}

// servedDeletedService recognises Endpoints, which have no owner reference and go with their Service.
func (c inspection) servedDeletedService(endpoints cluster.Object) bool {
	ref := artifact.RefOf(endpoints)
	ref.Kind = kinds.Service.Kind
	return !c.services[ref.Name] && c.byKey[ref.Key()] != nil
}

// weighByOwners gives an object the weightiest weight among its owners.
func (c inspection) weighByOwners(ctx context.Context, object cluster.Object) (weight, string) {
	result, why := incidental, ""
	for _, reference := range cluster.Meta(object).GetOwnerReferences() {
		if next, reason := c.weighByOwner(ctx, object, reference); next > result {
			result, why = next, reason
		}
	}
	if result == incidental && artifact.RefOf(object).GroupKind() == kinds.PVC {
		return staying, "a PVC, which may hold data"
	}
	return result, why
}

func (c inspection) weighByOwner(ctx context.Context, object cluster.Object, reference metav1.OwnerReference) (weight, string) {
	ownedBy := fmt.Sprintf("owned by %s %s", reference.Kind, reference.Name)
	if owner := c.byUID[string(reference.UID)]; owner != nil {
		if verdict := c.judge(ctx, owner).weight; verdict != leased {
			return verdict, ownedBy
		}
		// Only a Lease is of no worth without its holder.
		return staying, ownedBy
	}
	if _, deleted := c.deletedUIDs.Load(string(reference.UID)); deleted {
		return leaving, ownedBy
	}
	owner, err := findOwner(ctx, c.client, object, reference)
	switch {
	case err != nil:
		return untraced, fmt.Sprintf("%s: %s", ownedBy, err)
	case owner == nil || cluster.IsTerminating(owner):
		return leaving, ownedBy
	}
	return staying, ownedBy
}
