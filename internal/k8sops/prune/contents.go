package prune

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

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

// inspection is the contents of one Namespace at one time.
type inspection struct {
	namespaceCheck
	byUID    map[string]cluster.Object
	services map[string]bool
	verdicts map[string]content
}

func (n namespaceCheck) judgeAll(ctx context.Context, objects []cluster.Object) map[weight][]content {
	c := inspection{namespaceCheck: n, byUID: map[string]cluster.Object{}, services: map[string]bool{}, verdicts: map[string]content{}}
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
	case slices.Contains(c.ownRecords, ref.Key()) && c.owns(object):
		return incidental, ""
	case err != nil:
		return staying, "its ownership annotations cannot be read"
	case annotations.RetainedFrom != "":
		return staying, "retained"
	case annotations.Holders.Creator != "" && metav1.GetControllerOf(meta) == nil:
		// A workload copies its annotations to its revisions, which version 1 of ours does not show.
		return staying, "managed by " + annotations.Holders.Creator
	case isDefault(object, c.defaults) && ownership.IsUnclaimed(object):
		return incidental, ""
	case len(meta.GetOwnerReferences()) > 0:
		return c.weighByOwners(ctx, object)
	case ref.GroupKind() == kinds.PVC:
		return staying, "a PVC, which may hold data"
	case ref.GroupKind() == leaseKind && ownership.IsUnclaimed(object):
		return leased, "somebody holds it"
	case core && ref.Kind == "Endpoints" && c.servedDeletedService(object):
		return leaving, "its Service is gone"
	}
	return staying, "made by someone else"
}

// servedDeletedService recognises Endpoints, which have no owner reference and go with their Service.
func (c inspection) servedDeletedService(endpoints cluster.Object) bool {
	ref := artifact.RefOf(endpoints)
	ref.Kind = kinds.Service.Kind
	return !c.services[ref.Name] && c.byKey[ref.Key()] != nil
}

// weighByOwners gives an object the greatest weight among its owners.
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
	if c.wasDeleted(string(reference.UID)) {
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
