package prune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// viewGroups serve views of other objects, which a Namespace does not hold.
var viewGroups = []string{"metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io", "events.k8s.io"}

// namespaceCheck finds out whether a Namespace holds anything that must not go with it.
type namespaceCheck struct {
	instance
	defaults []NamespaceDefault
	byKey    taskIndex
	// ownRecords are the inventory and the pinned Secret, if the instance itself is being deleted.
	ownRecords []artifact.Key
	wasDeleted func(uid string) bool
}

func (n namespaceCheck) reasonToKeep(ctx context.Context, t *task, verdict ownership.Verdict) (*retention, error) {
	if verdict.Adopted {
		return &retention{artifact.RetainedAdopted, "it was there before " + n.owner.String() + " took it over"}, nil
	}
	for {
		objects, unlisted := listNamespace(ctx, n.client, t.Name)
		contents := n.judgeAll(ctx, objects)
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
			held, err := heldLeases(ctx, n.client, contents[leased])
			return keptFor(held), err
		}
		var late []cluster.Object
		for _, o := range contents[leaving] {
			late = append(late, o.object)
		}
		if err := awaitAll(ctx, n.client, late); err != nil {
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
	parallel.Each(served, func(kind cluster.Resource) {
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
